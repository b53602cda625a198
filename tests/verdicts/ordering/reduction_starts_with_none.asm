; Its first step still races with the instruction before it.
.arch 2201
.const FIXED = 0
.tile a    ub f32[8, 64]
.tile tmp  ub f32[8, 64]
.tile sums ub f32[8, 1], layout=col
    TEXPANDS a, 1.0                     ;! race
.if FIXED
    pipe_barrier V
.endif
    TROWSUM sums, a, tmp                ;! race
