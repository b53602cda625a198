; The write-back at the end undoes the core's own copy.
; Holds on: 2201 3510
.include "handoff.inc"
.const FIXED = 0
.inout x i32[32] = 0
.tile  t ub i32[1, 8], fill=5
    ST x[8], 7                          ;! lost-update
.if FIXED
    DCCI x[8]
    DSB ALL
    handoff S, MTE3
.endif
    TSTORE x[0:8], t
