; With `cores=both`, the two vector cores may store to one window only if their bits agree.
; Holds on: 2201 3510
.const FIXED = 0
.inout z f32[8, 32] = 0
.tile a ub f32[8, 32]
.core cube
.core vector
    TEXPANDS a, 1 + (1 - FIXED) * SUBBLOCK_IDX
    pipe_barrier ALL
    TSTORE z, a, cores=both   ;! race
