; The answer never leaves the cache of a core that goes on to wait.
; Holds on: 2201 3510
.const FIXED = 0
.blocks 2
.inout f i32[32] = 0, signal
.reg   r
.macro await word, goal
poll:
    DCCI word
    LD r, word                          ;! deadlock
    BLT r, goal, poll
.endm
    ST f[16 * BLOCK_IDX], 1
.if FIXED
    DCCI f[16 * BLOCK_IDX]
.endif
    await f[16 - 16 * BLOCK_IDX], 1
