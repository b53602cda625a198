; Each block's part reaches one row into the next.
; Holds on: 2201 3510 3113
.const FIXED = 0
.blocks 4
.inout z f32[32, 32] = 0
.tile a ub f32[8, 32], fill=1
    TSTORE z[BLOCK_IDX * (7 + FIXED), 0], a     ;! race
