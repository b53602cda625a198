; Scratch may not share bytes with an operand.
; Holds on: 2201
.sync auto
.const FIXED = 0
.tile a ub f32[8, 128] @ 0, fill=1
.tile tmp ub f32[8, 64] @ 4096 * FIXED
.tile sums ub f32[8, 1], layout=col
TROWSUM sums, a, tmp ;! alias
