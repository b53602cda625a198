; An atomic store races with a plain one.
; Holds on: 2201 3510
.const FIXED = 0
.out  y f32[8, 32]
.tile a ub f32[8, 32], fill=1
    TSTORE y, a                         ;! race
.if FIXED
    pipe_barrier MTE3
.endif
    TSTORE y, a, atomic=add             ;! race
