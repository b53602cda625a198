; The barrier on everything orders every pipe, scalar stores included.
; Holds on: 2201 3510
.in   x f32[8, 32]
.out  y f32[8, 32]
.tile a ub f32[8, 32]
    TLOAD a, x
    pipe_barrier ALL
    ST a[0, 0], 1.0
    pipe_barrier ALL
    TABS a, a
    pipe_barrier ALL
    TSTORE y, a
