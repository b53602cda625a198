; Faulty: the next trip's load overwrites a tile that this trip is still reading.
;
; Every forward flag is here, and one trip alone would be right. A tile that is used again also
; needs a flag backwards, from its reader to its writer. -D FIXED=1 mends it.
.include "handoff.inc"
.const FIXED = 0

.in    x f32[32, 128]
.out   y f32[32, 128]
.tile  loaded  ub f32[8, 128]
.tile  squared ub f32[8, 128]

FOR row, 0, 32, 8
    TLOAD   loaded, x[row, 0]           ;! race
    handoff MTE2, V
    TMUL    squared, loaded, loaded     ;! race
.if FIXED
    handoff V, MTE2
.endif
    handoff V, MTE3
    TSTORE  y[row, 0], squared
    handoff MTE3, V
ENDFOR
