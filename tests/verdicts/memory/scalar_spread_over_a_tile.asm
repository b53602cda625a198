; An undefined scalar operand spoils the result, on that trip alone.
; Holds on: 2201 3510
.sync auto
.const FIXED = 0
.out z f32[3, 8]
.reg f32 scale
.tile scales ub f32[8]
.tile a ub f32[1, 8]
TEXPANDS scales[0:2 + FIXED], 2.0
FOR i, 0, 3
    LD scale, scales[i]
    TEXPANDS a, scale
    TSTORE z[i, 0], a ;! uninit
ENDFOR
