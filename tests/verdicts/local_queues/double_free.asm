; One buffer is given back twice.
.const FIXED = 0
.queue q ub f32[64], slots=2, from=MTE2, to=V
.tile a ub f32[64]
    ALLOC a, q
    FREE q, a               ;! queue
.if !FIXED
    FREE q, a               ;! queue
.endif
