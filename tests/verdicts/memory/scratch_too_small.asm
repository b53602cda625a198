; Scratch must hold what the routine writes.
; Holds on: 2201
.sync auto
.const FIXED = 0
.tile a ub f32[8, 256], fill=1
.tile tmp ub f32[8, 64 + 64 * FIXED]
.tile sums ub f32[8, 1], layout=col
TROWSUM sums, a, tmp ;! operand
