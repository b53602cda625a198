; An undefined scalar stays so in a tile, and in a vector register.
; Holds on: 3510
.sync auto
.const FIXED = 0
.out z f32[64]
.out y f32[8]
.reg f32 r
.vreg f32 v
.preg f32 p
.tile a ub f32[8]
.tile b ub f32[64]
ST a[1 - FIXED], 1.0
LD r, a[0]
TEXPANDS a, 0.0
ST a[5], r
COPY y, a ;! uninit
VF
    RMASK p, all
    RDUP v, r
    RSTORE b[0], v, p
ENDVF
COPY z, b ;! uninit
