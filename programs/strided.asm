; Scale and shift the first columns of a matrix, with a mask, repeats and strides in place of a loop.
;
; z[r, c] = x[r, c] * gain[c] + bias[c % 8] where c < USED; the other columns pass through.
; One repeat covers 8 blocks of 32 bytes, and here takes one row. Strides count blocks, from start
; to start, and are listed in the order of the operands.
.include "handoff.inc"
.const ROWS = 48                        ; at most 255, the most repeats
.const COLS = 96                        ; a multiple of 8: whole blocks of f32
.const USED = 50                        ; at most 64, the lanes of one repeat
.const ROW = COLS * sizeof(f32) / 32    ; blocks from one row to the next

.in    x    f32[ROWS, COLS]
.in    gain f32[64]
.in    bias f32[8]
.out   z    f32[ROWS, COLS]

.tile  data   ub f32[ROWS, COLS]
.tile  gains  ub f32[64]
.tile  biases ub f32[8]

    COPY    data, x
    COPY    gains, gain
    COPY    biases, bias
    handoff MTE2, V

    ; A repeat stride of 0 reads the same gains for every row.
    VMUL    data, data, gains, mask=USED, repeat=ROWS, blk=[1, 1, 1], rep=[ROW, ROW, 0]
    pipe_barrier V
    ; A block stride of 0 as well reads the same block all along the row.
    VADD    data, data, biases, mask=USED, repeat=ROWS, blk=[1, 1, 0], rep=[ROW, ROW, 0]

    handoff V, MTE3
    COPY    z, data
