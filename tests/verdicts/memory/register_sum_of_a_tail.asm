; A mask keeps the tail out of a reduction.
; Holds on: 3510
.sync auto
.const FIXED = 0
.in x f32[50]
.out z f32[1]
.reg u32 n
.vreg f32 v, total
.preg f32 p, every
.tile a ub f32[64]
COPY_PAD a, x
n = 51 - FIXED
VF
    RMASK every, all
    RMASK_UPDATE p, n
    RLOAD v, a[0]
    REXP v, v, every
    RREDUCE total, v, p, sum
    RSTORE a[0], total, every
ENDVF
COPY_PAD z, a ;! uninit
