; A write must follow all the readers, not just the last.
; Holds on: 2201 3510
.include "handoff.inc"
.const FIXED = 0
.in   x f32[8, 32]
.out  y f32[8, 32]
.tile a ub f32[8, 32], fill=1
.tile b ub f32[8, 32]
    TSTORE y, a                         ;! race
    TABS b, a
    handoff V, MTE2
.if FIXED
    handoff MTE3, MTE2
.endif
    TLOAD a, x                          ;! race
