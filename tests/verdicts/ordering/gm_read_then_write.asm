; A store may overtake a load of the same global bytes.
; Holds on: 2201 3510
.include "handoff.inc"
.const FIXED = 0
.inout state f32[8, 32] = 0
.tile a ub f32[8, 32], fill=1
.tile b ub f32[8, 32]
    TLOAD b, state                      ;! race
.if FIXED
    handoff MTE2, MTE3
.endif
    TSTORE state, a                     ;! race
