; A lane that one mask has off is off in their AND.
; Holds on: 3510
.sync auto
.const FIXED = 0
.in x f32[50]
.out z f32[64]
.reg u32 n
.vreg f32 v
.preg f32 p, q, every
.tile a ub f32[64]
.tile d ub f32[64], fill=0
COPY_PAD a, x
n = 51 - FIXED
VF
    RMASK every, all
    RMASK_UPDATE p, n
    RLOAD v, a[0]
    RCMP q, v, 0.0, every, gt
    RMASK_AND q, q, p
    RSTORE d[0], v, q
ENDVF
COPY z, d ;! uninit
