; The sums lie in column 0 of a `row` tile, but the division would repeat each whole block.
; Holds on: 2201 3510
.sync auto
.const FIXED = 0
.tile a ub f32[16, 64], fill=1
.tile tmp ub f32[16, 64]
.if FIXED
.tile sums ub f32[16, 1], layout=col
.else
.tile sums ub f32[16, 8], valid=[16, 1]
.endif
TROWSUM sums, a, tmp
TROWEXPANDDIV a, a, sums ;! operand
