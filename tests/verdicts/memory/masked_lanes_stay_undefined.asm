; Masks and strides decide what is written.
; Holds on: 2201 3510
.sync auto
.const FIXED = 0
.out z f32[128]
.tile a ub f32[128]
VDUP a, 1.0, mask=64, repeat=1, blk=[2], rep=[16]
VDUP a[8], 2.0, mask=63 + FIXED, repeat=1, blk=[2], rep=[16]
COPY z, a ;! uninit
