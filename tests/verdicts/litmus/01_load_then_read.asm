; Nothing orders a load before the vector instruction that follows it.
; Holds on: 2201 3510
.include "handoff.inc"
.const FIXED = 0
.in   x f32[8, 32]
.tile a ub f32[8, 32]
.tile b ub f32[8, 32]
    TLOAD a, x                          ;! race
.if FIXED
    handoff MTE2, V
.endif
    TABS b, a                           ;! race
