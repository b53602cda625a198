; An undefined scalar is reported at a branch, an address and a store.
; Holds on: 2201 3510
.sync auto
.const FIXED = 0
.out z i32[1]
.reg r, s
.tile a ub i32[8]
.tile b ub i32[8], fill=0
ST a[1 - FIXED], 3
LD r, a[0]
s = r + 1
IF s > 2 ;! uninit
    NOP
ENDIF
LD r, b[s & 7] ;! uninit
ST z[0], s ;! uninit
s = 0
BEQ s, 1, done
done:
