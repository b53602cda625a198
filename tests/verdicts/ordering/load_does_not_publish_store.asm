; Reading a scalar store back does not order it before other pipes.
; Holds on: 2201 3510
.include "handoff.inc"
.const FIXED = 0
.tile a ub f32[8, 32], fill=1
.tile b ub f32[8, 32]
.reg  f32 seen
    ST a[1, 1], 3.0                     ;! race
    LD seen, a[1, 1]
.if FIXED
    handoff S, V
.endif
    TABS b, a                           ;! race
