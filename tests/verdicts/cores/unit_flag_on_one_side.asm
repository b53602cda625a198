; Both sides must use the unit flag.
; Holds on: 2201 3510
.const FIXED = 0
.out  y f32[64, 64]
.tile left  l0a f16[64, 16], fill=1
.tile right l0b f16[16, 64], fill=1
.tile sum   l0c f32[64, 64]
    TMATMUL sum, left, right, phase=final       ;! race
.if FIXED
    TSTORE y, sum, phase=final
.else
    TSTORE y, sum                       ;! race
.endif
