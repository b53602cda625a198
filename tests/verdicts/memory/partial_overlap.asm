; Exactly in place is fine; shifted up is not.
; Holds on: 2201 3510
.sync auto
.const FIXED = 0
.tile a ub f32[128], fill=1
TADDS a[8 - 8 * FIXED:72 - 8 * FIXED], a[0:64], 1.0 ;! alias
VADDS a[8 + 56 * FIXED], a[0], 1.0, count=64 ;! alias
