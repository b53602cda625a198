; A copy does not refresh its own core's cache.
; Holds on: 2201 3510
.include "handoff.inc"
.const FIXED = 0
.inout x i32[32] = 0
.tile  t ub i32[1, 8], fill=5
.reg   r
    LD r, x[0]
    TSTORE x[0:8], t
    handoff MTE3, S
.if FIXED
    DCCI x[0]
.endif
    LD r, x[0]                          ;! stale-cache
    ASSERT r == (FIXED ? 5 : 0)
