; Mode 1 joins the two vector cores of a block, and no others.
; Holds on: 2201 3510
.const FIXED = 0
.blocks 2
.work w f32[4, 32]
.tile a ub f32[1, 32], fill=1
.tile b ub f32[1, 32]
.core cube
.core vector
.reg me
    me = BLOCK_IDX * SUBBLOCK_NUM + SUBBLOCK_IDX
    TSTORE w[me, 0], a                  ;! race
    set_cross_flag MTE3, 0, mode=1
    wait_cross_flag MTE2, 0, mode=1
    TLOAD b, w[me ^ (FIXED ? 1 : 2), 0] ;! race
