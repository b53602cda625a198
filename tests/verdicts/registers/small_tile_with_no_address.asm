; A load may read past a tile, wherever the assembler puts that.
.arch 3510
.vreg f32 u, w
.preg f32 p
.tile t ub f32[8], fill=1
VF
    RMASK  p, vl8
    RLOAD  u, t[0]
    RSTORE t[0], u, p
ENDVF
