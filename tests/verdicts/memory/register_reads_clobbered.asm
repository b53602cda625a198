; Registers see the same owners.
; Holds on: 3510
.sync auto
.const FIXED = 0
.vreg f32 v
.tile a ub f32[64] @ 0
.tile b ub f32[64] @ 256 * FIXED
TEXPANDS a, 1.0
TEXPANDS b, 2.0 ;! clobbered
VF
    RLOAD v, a[0] ;! clobbered
ENDVF
