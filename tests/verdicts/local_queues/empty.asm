; Nothing has been enqueued.
.const FIXED = 0
.queue q ub f32[64], slots=2, from=MTE2, to=V
.tile a ub f32[64]
    ALLOC a, q
.if FIXED
    ENQUE q, a
.endif
    DEQUE a, q              ;! queue
    FREE q, a
