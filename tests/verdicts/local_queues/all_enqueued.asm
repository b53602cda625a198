; Both buffers wait to be dequeued when a third is asked for.
.const FIXED = 0
.queue q ub f32[64], slots=2, from=MTE2, to=V
.tile a ub f32[64]
    FOR i, 0, 3 - FIXED
        ALLOC a, q          ;! queue
        ENQUE q, a
    ENDFOR
    FOR i, 0, 3 - FIXED
        DEQUE a, q
        FREE q, a
    ENDFOR
