; Square the rows of a matrix whose rows are not whole blocks, and whose last band is short.
;
; COPY moves only whole blocks of 32 bytes. COPY_PAD moves exact lengths: on the way in it fills
; each row up to a block, and on the way out it leaves the filler behind.
.include "handoff.inc"
.const T = f32
.const ROWS = 37                        ; any number
.const COLS = 21                        ; any number
.const BAND = 16                        ; rows in a tile
.const WIDTH = align_up(COLS, 32 / sizeof(T))

.in    x T[ROWS, COLS]
.out   z T[ROWS, COLS]

.tile  band ub T[BAND, WIDTH]
.reg   rows

FOR row, 0, ROWS, BAND
    rows = min(BAND, ROWS - row)
    COPY_PAD band, x[row, 0], bursts=rows, count=COLS, right=WIDTH - COLS, pad=0
    handoff  MTE2, V
    VMUL     band, band, band, count=rows * WIDTH
    handoff  V, MTE3
    COPY_PAD z[row, 0], band, bursts=rows, count=COLS
    handoff  MTE3, MTE2                 ; the next trip loads into the same tile
ENDFOR
