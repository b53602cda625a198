; Issue does not wait for a scalar store.
; Holds on: 2201 3510
.include "handoff.inc"
.const FIXED = 0
.tile a ub f32[8, 32], fill=1
.tile b ub f32[8, 32]
    ST a[7, 31], -2.0                   ;! race
.if FIXED
    handoff S, V
.endif
    TABS b, a                           ;! race
