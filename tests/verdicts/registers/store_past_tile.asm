; Only the lanes that are on must fit.
.arch 3510
.const FIXED = 0
.vreg f32 u, w
.preg f32 p
.tile t ub f32[40]
.reg  u32 n
n = 41 - FIXED
VF
    RMASK_UPDATE p, n
    RDUP   u, 1, p
    RSTORE t[0], u, p       ;! out-of-bounds
ENDVF
