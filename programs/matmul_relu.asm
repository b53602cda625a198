; Multiply on the cube core, and apply ReLU on the two vector cores, through global memory.
;
; The blocks share out the bands of rows. Each has one staging area, guarded by two cross-core
; flags: FULL from the cube core, and FREE from both vector cores. Each of those takes half a band.
.include "handoff.inc"
.blocks 2

.const M = 192                          ; a multiple of BAND
.const K = 64
.const N = 128
.const BAND = 32
.const HALF = BAND / 2
.const FULL = 0
.const FREE = 1

.in    a f16[M, K]
.in    b f16[K, N]
.out   y f32[M, N]
.work  staging f32[M, N]                ; a block uses the rows of its first band

.reg   first
    first = BLOCK_IDX * BAND

.core cube
.tile  a_staged l1  f16[BAND, K]
.tile  b_staged l1  f16[K, N]
.tile  left     l0a f16[BAND, K]
.tile  right    l0b f16[K, N]
.tile  product  l0c f32[BAND, N]

    TLOAD   b_staged, b
    handoff MTE2, MTE1
    TMOV    right, b_staged
    FOR row, first, M, BLOCK_NUM * BAND
        TLOAD   a_staged, a[row, 0]
        handoff MTE2, MTE1
        TMOV    left, a_staged
        handoff MTE1, MTE2
        handoff MTE1, M
        TMATMUL product, left, right
        handoff M, MTE1
        handoff M, FIX

        wait_cross_flag FIX, FREE       ; on 3510 this holds up only the pipe that it names
        TSTORE          staging[first, 0], product
        set_cross_flag  FIX, FULL
        handoff         FIX, M
    ENDFOR
    wait_cross_flag FIX, FREE           ; take the last credit, or the next kernel would find it

.core vector
.tile  part ub f32[HALF, N]

    set_cross_flag MTE2, FREE           ; the area starts free
    FOR band, first, M, BLOCK_NUM * BAND
        wait_cross_flag MTE2, FULL
        TLOAD           part, staging[first + SUBBLOCK_IDX * HALF, 0]
        set_cross_flag  MTE2, FREE

        handoff MTE2, V
        TRELU   part, part
        handoff V, MTE3
        TSTORE  y[band + SUBBLOCK_IDX * HALF, 0], part
        handoff MTE3, MTE2
    ENDFOR
