; Two tiles that fit one at a time.
.arch 2201
.const FIXED = 0
.tile a ub f32[128, 256]
.tile b ub f32[128 - 96 * FIXED, 256]   ;! out-of-bounds
