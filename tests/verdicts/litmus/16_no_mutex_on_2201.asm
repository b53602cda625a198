; The older chip has no buffer ids.
.arch 2201
    get_buf MTE2, 0                     ;! unsupported-op
    rls_buf MTE2, 0                     ;! unsupported-op
