; A wait on S orders a pipe with its own later work.
; Holds on: 2201 3510
.include "handoff.inc"
.in   x f32[8, 32]
.tile a ub f32[8, 32]
    TLOAD a, x
    handoff MTE2, S
    TLOAD a, x
