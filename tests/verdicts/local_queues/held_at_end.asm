; The buffer is never given back.
.const FIXED = 0
.queue q ub f32[64], slots=2, from=MTE2, to=V
.tile a ub f32[64]
    ALLOC a, q              ;! leak
.if FIXED
    FREE q, a
.endif
