; An id does not order a pipe with itself.
.arch 3510
.const FIXED = 0
.in   x f32[8, 32]
.tile a ub f32[8, 32]
FOR i, 0, 2
    get_buf MTE2, 0
    TLOAD a, x                          ;! race
    rls_buf MTE2, 0
.if FIXED
    pipe_barrier MTE2
.endif
ENDFOR
