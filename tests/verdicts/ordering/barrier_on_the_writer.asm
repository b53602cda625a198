; Barriers on both pipes are no flag between them.
; Holds on: 2201 3510
.const FIXED = 0
.in   x f32[8, 32]
.out  y f32[8, 32]
.tile a ub f32[8, 32]
    TLOAD a, x                          ;! race
    pipe_barrier MTE2
    pipe_barrier MTE3
.if FIXED
    pipe_barrier ALL
.endif
    TSTORE y, a                         ;! race
