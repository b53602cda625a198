; One buffer is enqueued twice.
.const FIXED = 0
.queue q ub f32[64], slots=2, from=MTE2, to=V
.tile a ub f32[64]
    ALLOC a, q
    ENQUE q, a              ;! queue
.if !FIXED
    ENQUE q, a              ;! queue
.endif
    DEQUE a, q
    FREE q, a
