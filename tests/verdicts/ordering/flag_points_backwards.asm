; A flag orders in one direction.
; Holds on: 2201 3510
.include "handoff.inc"
.in   x f32[8, 32]
.tile a ub f32[8, 32]
.tile b ub f32[8, 32]
    TLOAD a, x                          ;! race
    handoff V, MTE2
    TABS b, a                           ;! race
