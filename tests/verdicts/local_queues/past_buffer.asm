; The fill runs on into the queue's second buffer.
.const FIXED = 0
.queue q ub f32[64], slots=2, from=V, to=MTE3
.tile a ub f32[?]
    ALLOC a, q
    VDUP a[0], 1, count=65 - FIXED ;! unowned
    FREE q, a
