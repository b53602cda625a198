; A buffer goes from its load to the vector pipe without passing through its queue.
.const FIXED = 0
.in x f32[4, 64]
.queue q ub f32[64], slots=2, from=MTE2, to=V
.tile a ub f32[1, 64]
    ALLOC a, q
    TLOAD a, x[0, 0]        ;! race
.if FIXED
    ENQUE q, a
    DEQUE a, q
.endif
    TABS a, a               ;! race
    FREE q, a
