; The compiler adds no flag between MTE2 and V.
; Holds on: 2201 3510
.include "handoff.inc"
.sync ascendc
.const FIXED = 0
.in   x f32[8, 32]
.tile a ub f32[8, 32]
.tile b ub f32[8, 32]
    TLOAD a, x                          ;! race
.if FIXED
    handoff MTE2, V
.endif
    TABS b, a                           ;! race
