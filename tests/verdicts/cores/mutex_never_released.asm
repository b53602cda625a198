.arch 3510
.const FIXED = 0
    get_buf MTE2, 0
.if FIXED
    rls_buf MTE2, 0
.endif
    get_buf V, 0                        ;! deadlock
    rls_buf V, 0
