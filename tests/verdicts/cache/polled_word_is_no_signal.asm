; Polling races unless the buffer says that it is meant.
; Holds on: 2201 3510
.const FIXED = 0
.blocks 2
.if FIXED
.inout f i32[32] = 0, signal
.else
.inout f i32[32] = 0
.endif
.reg   r
IF BLOCK_IDX == 0
    WHILE r == 0
        LD_DEV r, f[0]                  ;! race
    ENDWHILE
ELSE
    ST_DEV f[0], 1                      ;! race
ENDIF
