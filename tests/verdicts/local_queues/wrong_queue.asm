; A buffer goes to a queue that it did not come from.
.const FIXED = 0
.queue q ub f32[64], slots=2, from=MTE2, to=V
.tile a ub f32[64]
.queue other ub f32[64], from=V, to=MTE3
    ALLOC a, q              ;! queue
.if !FIXED
    FREE other, a           ;! queue
.else
    FREE q, a
.endif
