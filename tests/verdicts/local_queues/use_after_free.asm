; The vector pipe reads a buffer that has been given back.
.const FIXED = 0
.in x f32[4, 64]
.queue q ub f32[64], slots=2, from=MTE2, to=V
.tile a ub f32[1, 64]
.tile b ub f32[1, 64]
    ALLOC a, q
    TLOAD a, x[0, 0]
    ENQUE q, a
    DEQUE a, q
.if !FIXED
    FREE q, a               ;! unowned
.endif
    TABS b, a               ;! unowned
.if FIXED
    FREE q, a
.endif
