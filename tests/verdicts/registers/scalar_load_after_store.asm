; A scalar load needs its own barrier; a store of what it loaded needs none.
.arch 3510
.const FIXED = 0
.vreg f32 u, w
.preg f32 p
.tile t ub f32[64]
.reg  f32 s
VF
    RMASK  p, all
    RDUP   u, 3, p
    RSTORE t[0], u, p       ;! race
.if FIXED
    mem_bar VEC_STORE, SCALAR_LOAD
.endif
    LD     s, t[5]          ;! race
    RDUP   u, s, p
    RSTORE t[0], u, p
ENDVF
ASSERT s == 3
