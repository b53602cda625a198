; Scalar accesses are ordered among themselves.
; Holds on: 2201 3510
.tile a ub f32[8, 32]
.reg  f32 seen
    ST a[1, 1], 1.0
    LD seen, a[1, 1]
    ST a[1, 1], seen + 1.0
    LD seen, a[1, 1]
    ASSERT seen == 2.0, "the second store is the last"
