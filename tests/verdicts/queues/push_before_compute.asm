; MTE3 must wait for V.
; Holds on: 2201 3510
.const FIXED = 0
.include "handoff.inc"
.queue q v2c f16[16, 16], split=rows
.core cube
.tile whole l1 f16[16, 16]
    TPOP  whole, q
    TFREE q
.core vector
.tile part ub f16[8, 16]
    TEXPANDS part, 1    ;! race
.if FIXED
    handoff V, MTE3
.endif
    TPUSH q, part   ;! race
