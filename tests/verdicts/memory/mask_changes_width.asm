; Packing a mask moves its undefined bits.
; Holds on: 3510
.sync auto
.const FIXED = 0
.in x f32[50]
.out z f16[51 - FIXED]
.vreg f32 v
.vreg f16 one
.preg f32 q, every
.preg f16 packed
.tile a ub f32[64]
.tile d ub f16[128], fill=0
COPY_PAD a, x
VF
    RMASK every, all
    RLOAD v, a[0]
    RCMP q, v, 0.0, every, gt
    RMASK_PACK packed, q
    RDUP one, 1.0
    RSTORE d[0], one, packed
ENDVF
COPY_PAD z, d ;! uninit
