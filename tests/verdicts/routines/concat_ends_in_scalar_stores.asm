; S stores the second source, and no flag follows.
.const FIXED = 0
.out  x f32[4, 13]
.tile a ub f32[4, 8], valid=[4, 5], fill=1
.tile b ub f32[4, 8], fill=2
.tile d ub f32[4, 16], valid=[4, 13]
    ST      b[0, 0], 3
    TCONCAT d, a, b             ;! race
.if FIXED
    set_flag  S, MTE3, 0
    wait_flag S, MTE3, 0
.else
    set_flag  V, MTE3, 0
    wait_flag V, MTE3, 0
.endif
    TSTORE  x, d                ;! race
