; A core that has seen a store knows that its line has been written back.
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
FOR i, 1, 4
    await f[1 - BLOCK_IDX], i - 1 + BLOCK_IDX
    ST f[BLOCK_IDX], i
    DCCI f[0]
    DSB ALL
ENDFOR
