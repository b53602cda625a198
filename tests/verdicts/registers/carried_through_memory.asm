; Each trip loads what a trip well before it stored; a barrier of the other direction is no help.
.arch 3510
.const FIXED = 0
.vreg f32 u, w
.preg f32 p
.tile t ub f32[8, 64], fill=2
VF
    RMASK p, all
    FOR i, 0, 5
        RLOAD  u, t[i, 0]           ;! race
        RDUP   w, 1, p
        RSTORE t[i + 3, 0], w, p    ;! race
        mem_bar VEC_LOAD, VEC_STORE
.if FIXED
        mem_bar VEC_ALL, VEC_ALL
.endif
    ENDFOR
ENDVF
