; A scalar load is over before the next instruction is issued.
; Holds on: 2201 3510
.in   x f32[8, 32]
.tile a ub f32[8, 32], fill=1
.reg  f32 seen
    LD seen, a[1, 1]
    TLOAD a, x
