; A scalar store may land after a fill that was issued later.
; Holds on: 2201 3510
.include "handoff.inc"
.const FIXED = 0
.tile a ub f32[8, 32]
    ST a[7, 31], -2.0                   ;! race
.if FIXED
    handoff S, V
.endif
    TEXPANDS a, 0.0                     ;! race
