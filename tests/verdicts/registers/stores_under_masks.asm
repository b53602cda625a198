; Two stores to one place race only in the lanes that both have on.
.arch 3510
.const FIXED = 0
.vreg f32 u, w
.preg f32 p
.preg f32 q
.tile t ub f32[64]
VF
    RMASK p, m3
    RMASK q, m4
.if FIXED
    RMASK_NOT q, p
.endif
    RDUP u, 1, p
    RDUP w, 2, q
    RSTORE t[0], u, p       ;! race
    RSTORE t[0], w, q       ;! race
ENDVF
