; Stores past the cache are unordered without a DSB.
; Holds on: 2201 3510
.const FIXED = 0
.blocks 2
.inout x i32[32] = 0
.inout f i32[32] = 0, signal
.reg   r
IF BLOCK_IDX == 0
    ST_DEV x[0], 7                      ;! missing-dsb
.if FIXED
    DSB DDR
.endif
    ST_DEV f[0], 1
ELSE
    WHILE r == 0
        LD_DEV r, f[0]
    ENDWHILE
    LD_DEV r, x[0]
    ASSERT r == 7
ENDIF
