; An accumulator must be cleared first.
; Holds on: 3510
.sync auto
.const FIXED = 0
.out z f32[64]
.vreg f32 v, total
.preg f32 p
.tile a ub f32[64], fill=1
VF
    RMASK p, all
    .if FIXED
        RDUP total, 0.0
    .endif
    RLOAD v, a[0]
    RADD total, total, v, p
    RSTORE a[0], total, p
ENDVF
COPY z, a ;! uninit
