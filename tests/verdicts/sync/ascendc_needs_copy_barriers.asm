; The compiler adds no barrier between two copies.
; Holds on: 2201 3510
.sync ascendc
.const FIXED = 0
.in   x f32[8, 32]
.tile a ub f32[8, 32]
    TLOAD a, x                          ;! race
.if FIXED
    pipe_barrier MTE2
.endif
    TLOAD a, x                          ;! race
