; The second row is staged, as f16, in the padding of the first.
.out  z f32[1, 8]
.tile a     ub f32[2, 64], valid=[2, 8], fill=1
.tile q     ub i8[2, 32], valid=[2, 8]
.tile scale ub f32[8, 1], valid=[2, 1], layout=col, fill=1
.tile tmp   ub f32[8, 64]
    TQUANT    q, a, scale, tmp  ;! uninit
    set_flag  V, MTE3, 0
    wait_flag V, MTE3, 0
    TSTORE    z, a[0:1, 32:40]  ;! uninit
