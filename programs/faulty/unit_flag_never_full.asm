; Faulty: the copy out of L0C waits for a unit flag that no product sets.
;
; A unit flag of 2 leaves L0C marked empty, for more products to add to. The last one needs 3.
; -D FIXED=1 mends it.
.include "handoff.inc"
.const FIXED = 0

.in    a f16[16, 16]
.in    b f16[16, 16]
.out   c f32[16, 16]
.tile  staged l1  f16[32, 16]
.tile  left   l0a f16[16, 16]
.tile  right  l0b f16[16, 16]
.tile  sums   l0c f32[16, 16]

    COPY_ND2NZ staged, a, rows=16, cols=16
    COPY_ND2NZ staged[16, 0], b, rows=16, cols=16
    handoff    MTE2, MTE1
    LOAD2D     left, staged
    LOAD2D     right, staged, start=1, transpose=1
    handoff    MTE1, M
    MMAD       sums, left, right, m=16, k=16, n=16, unit_flag=2 + FIXED
    FIXPIPE    c, sums, m=16, n=16, src_stride=16, dst_stride=16, unit_flag=3       ;! deadlock
