; The tail of one tile lies under another.
; Holds on: 2201 3510
.sync auto
.const FIXED = 0
.out z f32[64]
.tile a ub f32[64] @ 0
.tile b ub f32[64] @ 224 + 32 * FIXED
TEXPANDS a, 1.0
TEXPANDS b, 2.0 ;! clobbered
TSTORE z, a ;! clobbered
