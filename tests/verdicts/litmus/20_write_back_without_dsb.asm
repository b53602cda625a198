; Nothing waits for the write-back.
; Holds on: 2201 3510
.include "handoff.inc"
.const FIXED = 0
.inout x i32[32] = 0
.tile  t ub i32[1, 8]
    ST x[0], 7                          ;! missing-dsb
    DCCI x[0]
.if FIXED
    DSB ALL
.endif
    handoff S, MTE2
    TLOAD t, x[0:8]                     ;! missing-dsb
