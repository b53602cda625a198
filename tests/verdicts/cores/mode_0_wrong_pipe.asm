; A set covers the pipe that it names and no other. Twenty mended rounds do not overflow the flags.
; Holds on: 2201 3510
.const FIXED = 0
.blocks 3
.work w f32[3, 32]
.tile a ub f32[1, 32], fill=1
.tile b ub f32[1, 32]
FOR round, 0, FIXED ? 20 : 3
    TSTORE w[BLOCK_IDX, 0], a           ;! race
    pipe_barrier MTE3
    set_cross_flag MTE3, 0, mode=0
    wait_cross_flag MTE2, 0, mode=0
    TLOAD b, w[(BLOCK_IDX + 1) % BLOCK_NUM, 0]  ;! race
    pipe_barrier MTE2
.if FIXED
    set_cross_flag MTE2, 1, mode=0
    wait_cross_flag MTE3, 1, mode=0
.else
    set_cross_flag V, 1, mode=0
    wait_cross_flag MTE3, 1, mode=0
.endif
ENDFOR
