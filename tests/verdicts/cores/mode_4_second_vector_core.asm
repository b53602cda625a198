; The cube core's ids from 16 on face the second vector core.
.arch 3510
.const FIXED = 0
.work w f32[16, 16]
.tile sum l0c f32[16, 16], fill=1
.tile a ub f32[8, 16]
.core cube
    TSTORE w, sum
    set_cross_flag FIX, 2, mode=4
    set_cross_flag FIX, FIXED ? 18 : 2, mode=4
    wait_cross_flag FIX, 3, mode=4
    wait_cross_flag FIX, 19, mode=4     ;! deadlock
    TSTORE w, sum
.core vector
    wait_cross_flag MTE2, 2, mode=4     ;! deadlock
    TLOAD a, w[SUBBLOCK_IDX * 8, 0]
    set_cross_flag MTE2, 3, mode=4
