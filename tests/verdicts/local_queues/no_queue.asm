; The tile has bytes of its own, which no queue gave it.
.const FIXED = 0
.queue q ub f32[64], slots=2, from=MTE2, to=V
.tile a ub f32[64]
.if FIXED
    ALLOC a, q
.endif
    FREE q, a               ;! queue
