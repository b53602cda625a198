; On 2201 two vector writes may land in either order.
.arch 2201
.const FIXED = 0
.tile a ub f32[8, 32]
    TEXPANDS a, 1.0                     ;! race
.if FIXED
    pipe_barrier V
.endif
    TEXPANDS a, 2.0                     ;! race
