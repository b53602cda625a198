; Faulty: 20 rows are copied 8 at a time, so the last tile hangs over the end.
;
; A copy moves its tile's valid region, which must shrink to what is left. -D FIXED=1 mends it.
.include "handoff.inc"
.const FIXED = 0

.in    x f32[20, 128]
.out   y f32[20, 128]
.tile  band ub f32[8, 128]

FOR row, 0, 20, 8
.if FIXED
    TSETVALID band, min(8, 20 - row), 128
.endif
    TLOAD   band, x[row, 0]             ;! out-of-bounds
    handoff MTE2, MTE3
    TSTORE  y[row, 0], band
    handoff MTE3, MTE2
ENDFOR
