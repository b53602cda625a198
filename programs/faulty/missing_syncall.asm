; Faulty: the last block adds up the blocks' results without waiting for the others.
;
; `pipe_barrier ALL` drains one core only. -D FIXED=1 waits for them all.
; Holds on: 2201 3510
.include "handoff.inc"
.blocks 4
.const FIXED = 0

.in    x        f32[4, 64]
.out   total    f32[1, 64]              ; the sum of the squares in each column
.work  partials f32[4, 64]
.tile  line     ub f32[1, 64]
.tile  gathered ub f32[4, 64]

    TLOAD   line, x[BLOCK_IDX, 0]
    handoff MTE2, V
    TMUL    line, line, line
    handoff V, MTE3
    TSTORE  partials[BLOCK_IDX, 0], line    ;! race
.if FIXED
    SYNCALL
.else
    pipe_barrier ALL
.endif
    IF BLOCK_IDX == BLOCK_NUM - 1
        TLOAD   gathered, partials          ;! race
        handoff MTE2, V
        TCOLSUM line, gathered
        handoff V, MTE3
        TSTORE  total, line
    ENDIF
