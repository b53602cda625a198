; A line that was never cached needs no DCCI.
; Holds on: 2201 3510
.include "handoff.inc"
.inout x i32[32] = 0
.tile  t ub i32[1, 8], fill=5
.reg   r
    TSTORE x[0:8], t
    handoff MTE3, S
    LD r, x[0]
    ASSERT r == 5
