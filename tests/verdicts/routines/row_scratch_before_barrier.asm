; The routine fills its scratch before its first barrier.
.const FIXED = 0
.tile a   ub f32[8, 8], fill=1
.tile d   ub f32[8, 1], layout=col
.tile tmp ub f32[8, 8]
    TEXP     tmp, a             ;! race
.if FIXED
    pipe_barrier V
.endif
    TROWPROD d, a, tmp          ;! race
