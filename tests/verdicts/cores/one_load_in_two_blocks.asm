; A block's own load does not stand for the same line's load in another block.
; Holds on: 2201 3510
.const FIXED = 0
.blocks 2
.inout x f32[1, 8] = 0
.tile  a ub f32[1, 8]
    TLOAD a, x                          ;! race
    pipe_barrier ALL
.if FIXED
    SYNCALL
.endif
IF BLOCK_IDX == 1
    TSTORE x, a                         ;! race
ENDIF
