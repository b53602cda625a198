; Sum the columns of a matrix on several blocks: partial sums, a barrier, then the total.
;
; The order of the additions is fixed. `TSTORE total, sum, atomic=add` into a zeroed buffer would
; need no barrier, but a float total would then depend on which block came first.
.include "handoff.inc"
.blocks 8                               ; any number that the chip can run at once

.const ROWS = 100
.const COLS = 64
.const MOST_BLOCKS = 72

.in    x        f32[ROWS, COLS]
.out   total    f32[1, COLS]
.work  partials f32[MOST_BLOCKS, COLS]

.tile  line ub f32[1, COLS]
.tile  sum  ub f32[1, COLS]

.macro sum_rows destination, source, first, stop, step
    TEXPANDS     sum, 0
    pipe_barrier V
    FOR row, first, stop, step
        TLOAD    line, source[row, 0]
        handoff  MTE2, V
        TADD     sum, sum, line
        handoff  V, MTE2
    ENDFOR
    handoff      V, MTE3
    TSTORE       destination, sum
.endm

    sum_rows partials[BLOCK_IDX, 0], x, BLOCK_IDX, ROWS, BLOCK_NUM
    SYNCALL
    IF BLOCK_IDX == 0
        sum_rows total, partials, 0, BLOCK_NUM, 1
    ENDIF
