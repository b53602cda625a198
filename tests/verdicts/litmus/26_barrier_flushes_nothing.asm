; SYNCALL does not write the scalar cache back.
; Holds on: 2201 3510
.const FIXED = 0
.blocks 2
.inout x i32[32] = 0
.reg   r
IF BLOCK_IDX == 0
    ST x[0], 7
.if FIXED
    DCCI x[0]
    DSB ALL
.endif
ENDIF
    SYNCALL
IF BLOCK_IDX == 1
    LD r, x[0]                          ;! stale-cache
ENDIF
