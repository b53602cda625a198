; A load that sees a sum follows every core that added to it.
; Holds on: 2201 3510
.const FIXED = 0
.blocks 4
.inout x i32[32] = 0
.inout f i32[32] = 0, signal
.tile  t ub i32[1, 8], fill=1
.reg   r
.macro await word, goal
poll:
    DCCI word
    LD r, word
    BLT r, goal, poll
.endm
    TSTORE x[8 * BLOCK_IDX:8 * BLOCK_IDX + 8], t
.if FIXED
    pipe_barrier MTE3
.endif
    TSTORE f[0:8], t, atomic=add
    await f[0], 4
    LD_DEV r, x[(8 * BLOCK_IDX + 8) % 32] ;! race
    ASSERT r == 1 || !FIXED
