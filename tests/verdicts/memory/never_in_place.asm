; Row reductions, transposes and widening casts cannot work in place.
; Holds on: 2201 3510
.sync auto
.const FIXED = 0
.tile a ub f16[16, 16] @ 0, fill=1
.tile tmp ub f16[16, 16]
.tile top ub f16[16, 1] @ a + 512 * FIXED, layout=col
.tile square ub f32[8, 8] @ a
.tile turned ub f32[8, 8] @ a + 512 * FIXED
.tile wide ub f32[16, 16] @ a + 512 * FIXED
TROWMAX top, a, tmp ;! alias
TTRANS turned, square, tmp ;! alias
TCVT wide, a ;! alias
