; The second link of a chain is set before the first is waited for.
; Holds on: 2201 3510
.include "handoff.inc"
.in   x f32[8, 32]
.out  y f32[8, 32]
.tile a ub f32[8, 32]
    TLOAD a, x                          ;! race
    handoff V, MTE3
    handoff MTE2, V
    TSTORE y, a                         ;! race
