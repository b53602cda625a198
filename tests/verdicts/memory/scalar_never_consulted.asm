; An undefined scalar decides nothing where the condition is settled without it.
; Holds on: 2201 3510
.sync auto
.const FIXED = 0
.reg r, s
.tile a ub i32[8]
TEXPANDS a[0:4 + FIXED], 1
FOR i, 0, 8
    LD r, a[i]
    IF i < 5 && r > 0 ;! uninit
        NOP
    ENDIF
    s = i >= 4 || r > 0
    ASSERT s + (i < 4 ? r : 0) > 0, "the first four are 1"
ENDFOR
