.arch 3510
    get_buf V, 5                        ;! leftover-flag
