; A routine that needs no scratch leaves it alone, wherever it lies.
; Holds on: 3510 cpu
.sync auto
.out z f32[8]
.tile a ub f32[8, 128], fill=1
.tile tmp ub f32[8] @ a
.tile sums ub f32[8, 1], layout=col
TROWSUM sums, a, tmp
TSTORE z, tmp
