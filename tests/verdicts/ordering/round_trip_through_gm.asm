; Global memory needs flags too.
; Holds on: 2201 3510
.include "handoff.inc"
.const FIXED = 0
.work spill f32[8, 32]
.tile a ub f32[8, 32], fill=1
.tile b ub f32[8, 32]
    TSTORE spill, a                     ;! race
.if FIXED
    handoff MTE3, MTE2
.endif
    TLOAD b, spill                      ;! race
