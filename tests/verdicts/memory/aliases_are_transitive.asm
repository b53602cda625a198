; An alias of an alias shares on purpose.
; Holds on: 2201 3510
.sync auto
.const FIXED = 0
.out z f32[64]
.tile a ub f32[64] @ 0
.tile b ub f32[64] @ a
.if FIXED
    .tile c ub f32[8] @ b + 32
.else
    .tile c ub f32[8] @ 32
.endif
TEXPANDS a, 1.0
TEXPANDS c, 2.0 ;! clobbered
TSTORE z, a ;! clobbered
