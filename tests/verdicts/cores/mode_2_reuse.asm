; The cube core overwrites the workspace unless the vector cores say that they have read it.
; Holds on: 2201 3510
.const FIXED = 0
.const ROUNDS = FIXED ? 40 : 3
.blocks 2
.work w f32[32, 16]
.tile sum l0c f32[16, 16], fill=1
.tile a ub f32[8, 16]
.core cube
    FOR i, 0, ROUNDS
        TSTORE w[BLOCK_IDX * 16, 0], sum        ;! race
        pipe_barrier FIX
        set_cross_flag FIX, 0
.if FIXED
        wait_cross_flag FIX, 1
.endif
    ENDFOR
.core vector
    FOR i, 0, ROUNDS
        wait_cross_flag MTE2, 0
        TLOAD a, w[BLOCK_IDX * 16 + SUBBLOCK_IDX * 8, 0]    ;! race
        pipe_barrier MTE2
.if FIXED
        set_cross_flag MTE2, 1
.endif
    ENDFOR
