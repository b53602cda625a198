; The sum depends on the load, so its store cannot pass that.
.arch 3510
.vreg f32 u, w
.preg f32 p
.tile t ub f32[256], fill=2
VF
    RMASK p, all
    FOR i, 0, 256, 64
        RLOAD  u, t[i]
        RADD   w, u, u, p
        RSTORE t[i], w, p
    ENDFOR
ENDVF
