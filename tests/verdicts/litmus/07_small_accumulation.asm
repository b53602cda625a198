; Nine fractals of result are too few for M to order two products by itself.
; Holds on: 2201 3510
.const FIXED = 0
.tile left  l0a f16[48, 32], fill=1
.tile right l0b f16[32, 48], fill=1
.tile sum   l0c f32[48, 48]
    TMATMUL sum, left, right            ;! race
.if FIXED
    pipe_barrier M
.endif
    TMATMUL_ACC sum, left, right        ;! race
