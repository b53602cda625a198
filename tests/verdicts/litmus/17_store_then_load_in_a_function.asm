; A load into another register may pass the store before it.
.arch 3510
.const FIXED = 0
.vreg f32 u, w
.preg f32 p
.tile t ub f32[128], fill=2
VF
    RLOAD  u, t[0]
    RSTORE t[64], u         ;! race
.if FIXED
    mem_bar VEC_STORE, VEC_LOAD
.endif
    RLOAD  w, t[64]         ;! race
ENDVF
