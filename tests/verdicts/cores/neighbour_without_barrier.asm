; A block reads what the next one wrote.
; Holds on: 2201 3510
.const FIXED = 0
.blocks 3
.work w f32[3, 32]
.tile a ub f32[1, 32], fill=1
.tile b ub f32[1, 32]
    TSTORE w[BLOCK_IDX, 0], a           ;! race
.if FIXED
    SYNCALL
.else
    pipe_barrier ALL
.endif
    TLOAD b, w[(BLOCK_IDX + 1) % BLOCK_NUM, 0]  ;! race
