; Softmax of each row: reductions, broadcasts, and the barriers that 2201 needs between them.
;
; On 2201 a vector instruction may start before the one ahead of it has finished. 3510 keeps them
; in order, and there the barriers do nothing.
.include "handoff.inc"

.const ROWS = 100                       ; any number: the last band may be short
.const COLS = 256
.const BAND = 16                        ; rows in a tile

.in    x f32[ROWS, COLS]
.out   y f32[ROWS, COLS]

.tile  band    ub f32[BAND, COLS]
.tile  tmp     ub f32[BAND, COLS]
.tile  per_row ub f32[BAND, 1], layout=col  ; by rows, each value would need a 32-byte block

FOR row, 0, ROWS, BAND
    IF ROWS - row < BAND
        TSETVALID band, ROWS - row, COLS
        TSETVALID per_row, ROWS - row, 1
    ENDIF
    TLOAD         band, x[row, 0]
    handoff       MTE2, V

    ; With each row's maximum taken off, no exponential can overflow.
    TROWMAX       per_row, band, tmp
    pipe_barrier  V
    TROWEXPANDSUB band, band, per_row
    pipe_barrier  V
    TEXP          band, band
    pipe_barrier  V
    TROWSUM       per_row, band, tmp
    pipe_barrier  V
    TROWEXPANDDIV band, band, per_row

    handoff       V, MTE3
    TSTORE        y[row, 0], band
    handoff       MTE3, MTE2            ; the next load overwrites what this store reads
ENDFOR
