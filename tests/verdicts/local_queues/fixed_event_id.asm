; The program picks an id by hand, and the queue is using it.
.const FIXED = 0
.queue q ub f32[64], slots=2, from=MTE2, to=V
.tile a ub f32[64]
.reg id
    ALLOC a, q
    ENQUE q, a              ;! double-set
.if FIXED
    FETCH_EVENT id, MTE2, V
.endif
    set_flag MTE2, V, id    ;! double-set
    wait_flag MTE2, V, id
    DEQUE a, q
    FREE q, a
