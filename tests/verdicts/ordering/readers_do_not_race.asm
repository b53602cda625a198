; Any number of pipes may read the same bytes at once.
; Holds on: 2201 3510
.out  y f32[8, 32]
.tile a ub f32[8, 32], fill=1
.tile b ub f32[8, 32]
.reg  f32 corner
    TABS b, a
    TSTORE y, a
    LD corner, a[0, 0]
