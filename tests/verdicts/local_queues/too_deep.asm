; Two buffers are enqueued at once in a queue of depth 1.
.const FIXED = 0
.queue q ub f32[64], slots=2, from=MTE2, to=V, depth=1 + FIXED
.tile a ub f32[64]
    FOR i, 0, 2
        ALLOC a, q
        ENQUE q, a          ;! queue
    ENDFOR
    FOR i, 0, 2
        DEQUE a, q
        FREE q, a
    ENDFOR
