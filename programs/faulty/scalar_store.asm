; Faulty: a scalar store patches a tile, and the copy out may miss it.
;
; The scalar unit issues everything, yet its own stores are not ordered before what it issues
; next. They need a flag like any other pipe's work. -D FIXED=1 mends it.
.include "handoff.inc"
.const FIXED = 0

.in    x f32[1, 64]
.out   y f32[1, 64]
.tile  line ub f32[1, 64]

    TLOAD   line, x
    handoff MTE2, S
    ST      line[0, 0], 0.0             ;! race
.if FIXED
    handoff S, MTE3
.endif
    TSTORE  y, line                     ;! race
