; The middle block passes on the first one's write, which it never reads itself.
; Holds on: 2201 3510
.include "cache.inc"
.const FIXED = 0
.blocks 3
.inout data  i32[32] = 0
.inout ready i32[2, 32] = 0, signal
.tile  t ub i32[1, 32]
.reg   seen
.macro await word
    WHILE !seen
        read_shared seen, word
    ENDWHILE
.endm
IF BLOCK_IDX == 0
    TEXPANDS t, 7
    pipe_barrier ALL
    TSTORE data[0], t                   ;! race
    pipe_barrier ALL
    write_shared ready[0, 0], 1
ENDIF
IF BLOCK_IDX == 1
.if FIXED
    await ready[0, 0]
.endif
    write_shared ready[1, 0], 1
ENDIF
IF BLOCK_IDX == 2
    await ready[1, 0]
    TLOAD t, data[0]                    ;! race
ENDIF
