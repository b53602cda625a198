; "The input has been read" and "the product is ready" share an id, so the first credit ends the wrong wait.
; Holds on: 2201 3510
.const FIXED = 0
.const READY = 0
.const READ = FIXED ? 1 : 0
.in   x f16[16, 16]
.work w f32[16, 16]
.tile staged l1 f16[16, 16]
.tile sum l0c f32[16, 16], fill=1
.tile a ub f32[8, 16]
.core cube
    TLOAD staged, x
    set_cross_flag MTE2, READ               ;! race
    pipe_barrier ALL
    TSTORE w, sum                           ;! race
    set_cross_flag FIX, READY               ;! race
.core vector
    wait_cross_flag MTE2, READY
    TLOAD a, w[SUBBLOCK_IDX * 8, 0]         ;! race
    wait_cross_flag MTE3, READ
