; Double sets are judged by the order of issue, so an id can be reused with no flag back.
; Holds on: 2201 3510
.include "handoff.inc"
.in   x f32[8, 32]
.tile a ub f32[8, 32]
.tile b ub f32[8, 32]
    TLOAD a, x
    handoff MTE2, V
    TABS a, a
    TLOAD b, x
    handoff MTE2, V
    TABS b, b
