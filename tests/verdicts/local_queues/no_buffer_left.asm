; The third trip needs a buffer back.
.const FIXED = 0
.queue q ub f32[64], slots=2, from=MTE2, to=V
.tile a ub f32[64]
    FOR i, 0, 3
        ALLOC a, q          ;! queue
        ENQUE q, a
        DEQUE a, q
.if FIXED
        FREE q, a
.endif
    ENDFOR
