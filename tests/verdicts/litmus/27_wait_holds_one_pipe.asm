; On 3510 it holds back only the pipe that it names.
.arch 3510
.const FIXED = 0
.work w f32[16, 16]
.tile sum l0c f32[16, 16], fill=1
.tile a ub f32[16, 16]
.core cube
    TSTORE w, sum                       ;! race
    set_cross_flag FIX, 0
.core vector
.if FIXED
    wait_cross_flag MTE2, 0
.else
    wait_cross_flag V, 0
.endif
    TLOAD a, w                          ;! race
