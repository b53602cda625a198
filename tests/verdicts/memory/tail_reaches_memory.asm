; Computing on a tail is fine until it is stored.
; Holds on: 2201 3510
.sync auto
.const FIXED = 0
.in x f32[50]
.out z f32[64 - 14 * FIXED]
.tile a ub f32[64]
TLOAD a[0:50], x
TEXP a, a
TSTORE z, a[0:64 - 14 * FIXED] ;! uninit
