; A buffer is given back before it has been dequeued.
.const FIXED = 0
.queue q ub f32[64], slots=2, from=MTE2, to=V
.tile a ub f32[64]
    ALLOC a, q
    ENQUE q, a              ;! queue
.if FIXED
    DEQUE a, q
.endif
    FREE q, a               ;! queue
