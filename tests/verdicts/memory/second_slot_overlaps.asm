; A tile with slots is that many times as large.
; Holds on: 2201 3510
.sync auto
.const FIXED = 0
.out z f32[2, 64]
.tile a ub f32[1, 64] @ 0, slots=2
.tile b ub f32[64] @ 256 + 256 * FIXED
FOR i, 0, 2
    TEXPANDS a[i], 1.0
    TEXPANDS b, 2.0 ;! clobbered
    TSTORE z[i, 0], a[i] ;! clobbered
ENDFOR
