; A buffer is loaded again without having been given back.
.const FIXED = 0
.in x f32[4, 64]
.queue q ub f32[64], slots=2, from=MTE2, to=V
.tile a ub f32[1, 64]
.tile b ub f32[1, 64]
    ALLOC a, q
    TLOAD a, x[0, 0]
    ENQUE q, a
    DEQUE a, q
    TABS b, a               ;! race
.if FIXED
    FREE q, a
    ALLOC a, q
.endif
    TLOAD a, x[1, 0]        ;! race
    FREE q, a
