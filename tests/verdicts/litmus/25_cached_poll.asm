; The first load caches the line, and the loop never sees memory again.
; Holds on: 2201 3510
.const FIXED = 0
.blocks 2
.inout f i32[32] = 0, signal
.reg   r
IF BLOCK_IDX == 0
    WHILE r == 0
.if FIXED
        DCCI f[0]
.endif
        LD r, f[0]                      ;! stale-cache
    ENDWHILE
ELSE
    ST_DEV f[0], 1
ENDIF
