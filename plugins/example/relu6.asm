; ReLU6: limit each element to the range from 0 to 6.
.arch  sparrow
.in    x f32[16, 64]
.out   z f32[16, 64]
.tile  data ub f32[16, 64]

    TLOAD     data, x
    set_flag  MTE2, V, 0
    wait_flag MTE2, V, 0
    TCLAMP    data, data, 0, 6
    set_flag  V, MTE3, 0
    wait_flag V, MTE3, 0
    TSTORE    z, data
