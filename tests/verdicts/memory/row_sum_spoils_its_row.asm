; A reduction spoils its own row.
; Holds on: 2201 3510
.sync auto
.const FIXED = 0
.in x f32[7, 64]
.out z f32[8 - FIXED, 1]
.tile a ub f32[8, 64]
.tile tmp ub f32[8, 64]
.tile sums ub f32[8, 1], layout=col
TLOAD a[0:7, :], x
TROWSUM sums, a, tmp
TSTORE z, sums[0:8 - FIXED, :] ;! uninit
