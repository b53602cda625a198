; One block clears the total, and the others must not add to it before that.
; Holds on: 2201 3510
.const FIXED = 0
.blocks 3
.inout total f32[1, 32] = 7
.tile zero ub f32[1, 32], fill=0
.tile one  ub f32[1, 32], fill=1
    IF BLOCK_IDX == 0
        TSTORE total, zero              ;! race
        pipe_barrier MTE3
    ENDIF
.if FIXED
    SYNCALL
.endif
    TSTORE total, one, atomic=add       ;! race
