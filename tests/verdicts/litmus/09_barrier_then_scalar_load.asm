; A pipe's barrier does nothing for the scalar unit.
; Holds on: 2201 3510
.include "handoff.inc"
.const FIXED = 0
.tile a ub f32[8, 32]
.reg  f32 corner
    TEXPANDS a, 5.0                     ;! race
    pipe_barrier V
.if FIXED
    handoff V, S
.endif
    LD corner, a[7, 31]                 ;! race
