; Flags chain through a pipe that has no work of its own.
; Holds on: 2201 3510
.include "handoff.inc"
.in   x f32[8, 32]
.out  y f32[8, 32]
.tile a ub f32[8, 32]
    TLOAD a, x
    handoff MTE2, V
    handoff V, MTE3
    TSTORE y, a
