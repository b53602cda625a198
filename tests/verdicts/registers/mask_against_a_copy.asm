; Another pipe may have the bytes that a mask leaves alone.
.arch 3510
.const FIXED = 0
.vreg f32 u, w
.preg f32 p
.in   x f32[32]
.tile t ub f32[64] @ 0
.tile upper ub f32[32] @ 128
.reg  u32 n
n = 33 - FIXED
TLOAD upper, x              ;! race
VF
    RMASK_UPDATE p, n
    RDUP   u, 1, p
    RSTORE t[0], u, p       ;! race
ENDVF
