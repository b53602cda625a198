; Each part of a tile keeps the reads of the whole.
; Holds on: 2201 3510
.const FIXED = 0
.out  z f32[2, 8]
.tile a ub f32[2, 8], fill=1
    TSTORE z, a                         ;! race
.if FIXED
    pipe_barrier ALL
.endif
    TEXPANDS a[1:2, :], 2               ;! race
