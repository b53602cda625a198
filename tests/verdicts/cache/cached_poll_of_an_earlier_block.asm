; The loop polls its cached copy, although the block that signals is the first to start.
.const FIXED = 0
.blocks 2
.inout ready i32[16] = 0, signal
.reg   seen
IF BLOCK_IDX == 0
    ST   ready[0], 1
    DCCI ready[0]
ELSE
    WHILE seen == 0
.if FIXED
        DCCI ready[0]
.endif
        LD seen, ready[0]           ;! stale-cache
    ENDWHILE
ENDIF
