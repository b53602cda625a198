; A reload needs a flag back from the reader, which also orders it after the first load.
; Holds on: 2201 3510
.include "handoff.inc"
.const FIXED = 0
.in   x f32[8, 32]
.tile a ub f32[8, 32]
.tile b ub f32[8, 32]
    TLOAD a, x
    handoff MTE2, V
    TABS b, a                           ;! race
.if FIXED
    handoff V, MTE2
.endif
    TLOAD a, x                          ;! race
