; The two ends of one handover name different pipes.
.const FIXED = 0
.queue q ub f32[64], slots=2, from=MTE2, to=V
.tile a ub f32[64]
    ALLOC a, q
    ENQUE q, a, from=V, to=MTE3 ;! queue
.if !FIXED
    DEQUE a, q              ;! queue
.else
    DEQUE a, q, from=V, to=MTE3
.endif
    FREE q, a
