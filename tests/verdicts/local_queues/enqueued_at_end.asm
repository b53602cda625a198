; The buffer is never dequeued, so on 2201 its flag stays set.
.const FIXED = 0
.queue q ub f32[64], slots=2, from=MTE2, to=V
.tile a ub f32[64]
    ALLOC a, q
    ENQUE q, a              ;! leftover-flag
.if FIXED
    DEQUE a, q
    FREE q, a
.endif
