; Two slots need two ids, held by every pipe that touches the slot.
.arch 3510
.const FIXED = 0
.in   x f32[6, 32]
.out  z f32[6, 32]
.tile a ub f32[1, 32], slots=2
FOR i, 0, 6
    get_buf MTE2, i % 2
    TLOAD a[i % 2], x[i, 0]             ;! race
    rls_buf MTE2, i % 2
    get_buf MTE3, i % 2
.if !FIXED
    rls_buf MTE3, i % 2
.endif
    TSTORE z[i, 0], a[i % 2]            ;! race
.if FIXED
    rls_buf MTE3, i % 2
.endif
ENDFOR
