; One slot fills while the other is read, past its end too.
.arch 3510
.const FIXED = 0
.vreg f32 u, w
.preg f32 p
.in   x f32[32]
.tile t ub f32[32] @ 0, slots=2, fill=0
TLOAD t[FIXED], x           ;! race
VF
    RLOAD u, t[0][0]        ;! race
ENDVF
