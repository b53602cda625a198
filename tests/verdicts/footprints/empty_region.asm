; An empty valid region does nothing.
; Holds on: 2201 3510
.in   x f32[8, 32]
.tile a ub f32[8, 32]
    TLOAD a, x
    TSETVALID a, 0, 32
    TEXPANDS a, 0.0
