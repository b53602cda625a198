; Both vector cores of a block have its BLOCK_IDX.
; Holds on: 2201 3510
.const FIXED = 0
.blocks 2
.inout z f32[32, 32] = 0
.tile a ub f32[8, 32], fill=1
.core cube
.core vector
    TSTORE z[BLOCK_IDX * 16 + FIXED * SUBBLOCK_IDX * 8, 0], a   ;! race
