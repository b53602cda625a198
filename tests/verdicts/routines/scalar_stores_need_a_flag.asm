; These routines end in stores of the scalar unit, for which MTE3 does not wait.
.const FIXED = 0
.out  x i32[8, 8]
.out  y i32[8, 1]
.tile a   ub i32[8, 8], fill=1
.tile d   ub i32[8, 8]
.tile sum ub i32[8, 1], layout=col
.tile tmp ub i32[8, 8]
    TSHL    d, a, a             ;! race
.if FIXED
    set_flag  S, MTE3, 0
    wait_flag S, MTE3, 0
.endif
    TSTORE  x, d                ;! race
    TROWSUM sum, a, tmp         ;! race
.if FIXED
    set_flag  V, MTE3, 0
    wait_flag V, MTE3, 0
.endif
    TSTORE  y, sum              ;! race
