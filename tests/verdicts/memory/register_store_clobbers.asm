; A masked store takes over only its own lanes, and a load may run past its tile.
; Holds on: 3510
.sync auto
.const FIXED = 0
.out z f32[8]
.vreg f32 v
.preg f32 few
.tile a ub f32[8] @ 32
.tile b ub f32[64] @ 0
.tile c ub f32[8] @ 256
.tile d ub f32[8] @ 256
TEXPANDS a, 1.0
TEXPANDS c, 1.0
TEXPANDS d, 1.0
VF
    RLOAD v, a[0]
    .if FIXED
        RMASK few, vl8
    .else
        RMASK few, vl16
    .endif
    RDUP v, 2.0
    RSTORE b[0], v, few ;! clobbered
ENDVF
COPY z, a ;! clobbered
