; RMS norm of f16 rows, computed in f32: casts, a scalar argument, and two names for one tile.
;
;     y = x / sqrt(mean(x * x) + epsilon) * gain
.include "handoff.inc"

.const ROWS = 100                       ; any number: the last band may be short
.const COLS = 256
.const BAND = 16                        ; rows in a tile

.in    x       f16[ROWS, COLS]
.in    gain    f16[1, COLS]
.param epsilon f32 = 1e-6
.out   y       f16[ROWS, COLS]

.tile  gain16  ub f16[1, COLS]
.tile  gain32  ub f32[1, COLS]
.tile  band16  ub f16[BAND, COLS]
.tile  band32  ub f32[BAND, COLS]
.tile  squares ub f32[BAND, COLS]       ; in f16, anything from 256 up would square to infinity
.tile  tmp     ub f32[BAND, COLS]

; Reductions and broadcasts want a column and arithmetic wants a row. The bytes are the same.
.tile  rms     ub f32[BAND, 1], layout=col
.tile  rms_row ub f32[1, BAND] @ rms

    TLOAD         gain16, gain
    handoff       MTE2, V
    TCVT          gain32, gain16

FOR row, 0, ROWS, BAND
    IF ROWS - row < BAND
        TSETVALID band16, ROWS - row, COLS
        TSETVALID band32, ROWS - row, COLS
        TSETVALID squares, ROWS - row, COLS
        TSETVALID rms, ROWS - row, 1
        TSETVALID rms_row, 1, ROWS - row
    ENDIF
    TLOAD         band16, x[row, 0]
    handoff       MTE2, V

    TCVT          band32, band16
    pipe_barrier  V
    TMUL          squares, band32, band32
    pipe_barrier  V
    TROWSUM       rms, squares, tmp
    pipe_barrier  V
    TMULS         rms_row, rms_row, 1.0 / COLS
    pipe_barrier  V
    TADDS         rms_row, rms_row, epsilon
    pipe_barrier  V
    TSQRT         rms_row, rms_row
    pipe_barrier  V
    TROWEXPANDDIV band32, band32, rms
    pipe_barrier  V
    TCOLEXPANDMUL band32, band32, gain32
    pipe_barrier  V
    TCVT          band16, band32, round=rint

    handoff       V, MTE3
    TSTORE        y[row, 0], band16
    handoff       MTE3, MTE2            ; the next load overwrites what this store reads
ENDFOR
