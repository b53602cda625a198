; What S has waited for comes before everything that it issues afterwards.
; Holds on: 2201 3510
.include "handoff.inc"
.in   x f32[8, 32]
.tile a ub f32[8, 32]
.tile b ub f32[8, 32]
    TLOAD a, x
    handoff MTE2, S
    TABS b, a
