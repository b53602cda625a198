; Add two vectors through double-buffered queues, as Ascend C does. The queues set and wait for every flag.
.const N = 4096
.const TILE = 256
.in    x f32[N]
.in    y f32[N]
.out   z f32[N]

.queue xs ub f32[TILE], slots=2, from=MTE2, to=V
.queue ys ub f32[TILE], slots=2, from=MTE2, to=V
.queue zs ub f32[TILE], slots=2, from=V, to=MTE3
.tile  a ub f32[TILE]
.tile  b ub f32[TILE]
.tile  c ub f32[TILE]

FOR i, 0, N, TILE
    ALLOC a, xs
    ALLOC b, ys
    TLOAD a, x[i]
    TLOAD b, y[i]
    ENQUE xs, a
    ENQUE ys, b

    DEQUE a, xs
    DEQUE b, ys
    ALLOC c, zs
    TADD  c, a, b
    ENQUE zs, c
    FREE  xs, a
    FREE  ys, b

    DEQUE  c, zs
    TSTORE z[i], c
    FREE   zs, c
ENDFOR
