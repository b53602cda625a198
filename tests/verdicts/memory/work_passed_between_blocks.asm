; What another block has stored is defined.
; Holds on: 2201 3510
.sync auto
.const FIXED = 0
.blocks 3
.work w f32[4, 8]
.out z f32[3, 8]
.tile a ub f32[1, 8], fill=1
TSTORE w[BLOCK_IDX, 0], a
SYNCALL
TLOAD a, w[(BLOCK_IDX + 1) % (4 - FIXED), 0]
TSTORE z[BLOCK_IDX, 0], a ;! uninit
