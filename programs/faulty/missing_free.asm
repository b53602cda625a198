; Faulty: a queue runs out of buffers, because none is given back.
;
; Two trips pass, since the queue has two buffers. On a chip the third would wait for ever.
; -D FIXED=1 mends it.
.const FIXED = 0

.in    x f32[1024]
.out   y f32[1024]
.queue xs ub f32[256], slots=2, from=MTE2, to=V
.queue ys ub f32[256], slots=2, from=V, to=MTE3
.tile  a ub f32[256]
.tile  b ub f32[256]

FOR i, 0, 1024, 256
    ALLOC  a, xs            ;! queue
    TLOAD  a, x[i]
    ENQUE  xs, a

    DEQUE  a, xs
    ALLOC  b, ys
    TABS   b, a
    ENQUE  ys, b
.if FIXED
    FREE   xs, a
.endif

    DEQUE  b, ys
    TSTORE y[i], b
    FREE   ys, b
ENDFOR
