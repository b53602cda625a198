; A set is no barrier on its own pipe.
; Holds on: 2201 3510
.include "handoff.inc"
.const FIXED = 0
.in   x f32[8, 32]
.tile a ub f32[8, 32]
    TLOAD a, x                          ;! race
    handoff MTE2, V
.if FIXED
    handoff V, MTE2
.endif
    TLOAD a, x                          ;! race
