; A block does not inherit the tiles of the one before.
; Holds on: 2201 3510
.sync auto
.const FIXED = 0
.blocks 3
.out z f32[3, 8]
.tile a ub f32[1, 8]
IF BLOCK_IDX == 0 || FIXED
    TEXPANDS a, 1.0
ENDIF
TSTORE z[BLOCK_IDX, 0], a ;! uninit
