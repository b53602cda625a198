; Double a row of numbers, with the tile instructions if the chip has them.
.in    x f16[128]
.out   z f16[128]
.tile  row ub f16[128]

.if has(TLOAD)
    TLOAD     row, x
.else
    COPY      row, x
.endif
    set_flag  MTE2, V, 0
    wait_flag MTE2, V, 0
.if has(TADD)
    TADD      row, row, row
.else
    VADD      row, row, row
.endif
    set_flag  V, MTE3, 0
    wait_flag V, MTE3, 0
.if has(TSTORE)
    TSTORE    z, row
.else
    COPY      z, row
.endif
