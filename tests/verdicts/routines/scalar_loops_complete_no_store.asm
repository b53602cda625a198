; A loop of the scalar unit hands an earlier ST on to V, but to no other pipe.
.const FIXED = 0
.out  x i32[8, 8]
.tile a ub i32[8, 8], fill=1
.tile d ub i32[8, 8]
    ST     a[0, 0], 2           ;! race
    TSHL   d, a, a
    TADD   d, a, a
.if FIXED
    set_flag  S, MTE3, 0
    wait_flag S, MTE3, 0
.endif
    TSTORE x, a                 ;! race
