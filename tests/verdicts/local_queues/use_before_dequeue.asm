; The store does not wait for the buffer.
.const FIXED = 0
.out z f32[1, 64]
.queue q ub f32[64], slots=2, from=V, to=MTE3
.tile a ub f32[1, 64]
    ALLOC a, q
    TEXPANDS a, 1           ;! race
    ENQUE q, a              ;! unowned
.if FIXED
    DEQUE a, q
.endif
    TSTORE z, a             ;! unowned ;! race
.if !FIXED
    DEQUE a, q
.endif
    FREE q, a
