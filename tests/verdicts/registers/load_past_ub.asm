; A load may not read past UB.
.arch 3510
.const FIXED = 0
.vreg f32 u, w
.preg f32 p
.tile t ub f32[8] @ 256 * 1024 - 32 - 224 * FIXED, fill=1
VF
    RLOAD u, t[0]           ;! out-of-bounds
ENDVF
