; A load past the cache misses the core's own store.
; Holds on: 2201 3510
.const FIXED = 0
.inout x i32[32] = 0
.reg   r
    ST x[0], 7
.if FIXED
    DCCI x[0]
    DSB ALL
.endif
    LD_DEV r, x[0]                      ;! stale-cache
    ASSERT r == (FIXED ? 7 : 0)
