; However large a product is, FIX does not wait for it.
; Holds on: 2201 3510
.include "handoff.inc"
.const FIXED = 0
.out  y f32[64, 64]
.tile left  l0a f16[64, 16], fill=1
.tile right l0b f16[16, 64], fill=1
.tile sum   l0c f32[64, 64]
    TMATMUL sum, left, right            ;! race
.if FIXED
    handoff M, FIX
.endif
    TSTORE y, sum                       ;! race
