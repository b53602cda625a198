; One line carries a message and the word that announces it.
; Holds on: 2201 3510
.blocks 2
.inout f i32[32] = 0, signal
.reg   r
.macro await word, goal
poll:
    DCCI word
    LD r, word
    BLT r, goal, poll
.endm
IF BLOCK_IDX == 1
    ST f[1], 7
    ST f[0], 1
    DCCI f[0]
    ST_DEV f[17], 8
    DSB ALL
    ST_DEV f[16], 1
ELSE
    await f[0], 1
    LD r, f[1]
    ASSERT r == 7
    LD_DEV r, f[1]
    await f[16], 1
    LD r, f[17]
    ASSERT r == 8
ENDIF
