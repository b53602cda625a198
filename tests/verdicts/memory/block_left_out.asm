; The blocks must cover the output between them.
; Holds on: 2201 3510
.sync auto
.const FIXED = 0
.blocks 3 + FIXED
.out z f32[4, 8] ;! unwritten
.work spare f32[8]
.tile a ub f32[1, 8], fill=1
TSTORE z[BLOCK_IDX, 0], a
