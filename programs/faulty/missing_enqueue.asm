; Faulty: a result is stored without passing through its queue.
;
; Holding a buffer orders nothing. Only ENQUE and DEQUE make the store wait for the vector pipe.
; -D FIXED=1 mends it.
.const FIXED = 0

.in    x f32[1024]
.out   y f32[1024]
.queue xs ub f32[256], slots=2, from=MTE2, to=V
.queue ys ub f32[256], slots=2, from=V, to=MTE3
.tile  a ub f32[256]
.tile  b ub f32[256]

FOR i, 0, 1024, 256
    ALLOC  a, xs
    TLOAD  a, x[i]
    ENQUE  xs, a

    DEQUE  a, xs
    ALLOC  b, ys
    TABS   b, a             ;! race
    FREE   xs, a
.if FIXED
    ENQUE  ys, b
    DEQUE  b, ys
.endif

    TSTORE y[i], b          ;! race
    FREE   ys, b
ENDFOR
