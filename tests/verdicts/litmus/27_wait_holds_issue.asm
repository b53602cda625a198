; On 2201 a cross-core wait holds back every pipe, whichever it names.
.arch 2201
.work w f32[16, 16]
.tile sum l0c f32[16, 16], fill=1
.tile a ub f32[16, 16]
.core cube
    TSTORE w, sum
    set_cross_flag FIX, 0
.core vector
    wait_cross_flag V, 0
    TLOAD a, w
