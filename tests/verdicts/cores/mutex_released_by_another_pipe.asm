.arch 3510
    get_buf MTE2, 0
    rls_buf V, 0                        ;! operand
