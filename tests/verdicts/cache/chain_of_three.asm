; Each core passes on what it has learnt.
; Holds on: 2201 3510
.const FIXED = 0
.blocks 3
.inout x i32[32] = 0
.inout f i32[32] = 0, signal
.reg   r
.macro await word, goal
poll:
    DCCI word
    LD r, word
    BLT r, goal, poll
.endm
IF BLOCK_IDX == 2
    ST x[0], 7
.if FIXED
    DCCI ENTIRE
    DSB ALL
.endif
ELSE
    await f[0], 2 - BLOCK_IDX
ENDIF
    ST f[0], 3 - BLOCK_IDX
    DCCI f[0]
IF BLOCK_IDX == 0
    LD r, x[0]                          ;! stale-cache
ENDIF
