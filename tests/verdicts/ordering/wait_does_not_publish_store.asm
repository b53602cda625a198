; Nor does a wait on S, when the flag comes from elsewhere.
; Holds on: 2201 3510
.include "handoff.inc"
.tile a ub f32[8, 32], fill=1
.tile b ub f32[8, 32]
    ST a[1, 1], 3.0                     ;! race
    handoff MTE2, S
    TABS b, a                           ;! race
