; A buffer id hands a tile from one pipe to the next.
.arch 3510
.const FIXED = 0
.in   x f32[8, 32]
.tile a ub f32[8, 32]
    get_buf MTE2, 0
    TLOAD a, x                          ;! race
    rls_buf MTE2, 0
    get_buf V, FIXED ? 0 : 1
    TABS a, a                           ;! race
    rls_buf V, FIXED ? 0 : 1
