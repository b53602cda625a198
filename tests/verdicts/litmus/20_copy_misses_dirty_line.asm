; A flag does not write the scalar cache back.
; Holds on: 2201 3510
.include "handoff.inc"
.const FIXED = 0
.inout x i32[32] = 0
.tile  t ub i32[1, 8]
    ST x[0], 7                          ;! stale-cache
.if FIXED
    DCCI x[0]
    DSB ALL
.endif
    handoff S, MTE2
    TLOAD t, x[0:8]                     ;! stale-cache
