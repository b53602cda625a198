; The largest value in each row of a wide matrix, a chunk of columns at a time.
; It checks clean and has one bug, which debugger.md hunts.
.include "handoff.inc"

.in    x f32[8, 256]
.out   y f32[8, 1]

.tile  chunk ub f32[8, 64]
.tile  tmp   ub f32[8, 64]
.tile  part  ub f32[8, 8], valid=[8, 1]
.tile  best  ub f32[8, 8], valid=[8, 1]

TEXPANDS best, 0
FOR col, 0, 256, 64
    TLOAD        chunk, x[0, col]
    handoff      MTE2, V
    TROWMAX      part, chunk, tmp
    pipe_barrier V
    TMAX         best, best, part
    handoff      V, MTE2
ENDFOR
handoff V, MTE3
TSTORE  y, best
