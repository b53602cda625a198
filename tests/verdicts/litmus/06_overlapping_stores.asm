; Two stores that share one row.
; Holds on: 2201 3510
.const FIXED = 0
.out  y f32[15, 32]
.tile a ub f32[8, 32], fill=1
    TSTORE y[0, 0], a                   ;! race
.if FIXED
    pipe_barrier MTE3
.endif
    TSTORE y[7, 0], a                   ;! race
