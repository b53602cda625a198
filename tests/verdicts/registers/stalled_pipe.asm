; The function waits with its pipe, and keeps the addresses that it was issued with.
.arch 3510
.const FIXED = 0
.vreg f32 u, w
.preg f32 p
.in   x f32[128]
.out  z f32[128]
.tile t ub f32[128]
.tile d ub f32[128]
wait_flag MTE2, V, 0
VF
    FOR i, 0, 128, 64
        RLOAD  u, t[i]
        RSTORE d[i], u      ;! race
    ENDFOR
ENDVF
TLOAD t, x
set_flag MTE2, V, 0
.if FIXED
set_flag  V, MTE3, 0
wait_flag V, MTE3, 0
.endif
TSTORE z, d                 ;! race
