; Scratch is undefined afterwards, where the architecture uses it.
; Holds on: 2201
.sync auto
.const FIXED = 0
.out z f32[8, 64]
.tile a ub f32[8, 128], fill=1
.tile tmp ub f32[8, 64], fill=0
.tile sums ub f32[8, 1], layout=col
TROWSUM sums, a, tmp
IF FIXED
    TEXPANDS tmp, 0.0
ENDIF
TSTORE z, tmp ;! uninit
