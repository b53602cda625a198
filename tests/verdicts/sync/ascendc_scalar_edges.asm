; The compiler orders S both ways with each of V, MTE2 and MTE3, and V with itself.
; Holds on: 2201 3510
.sync ascendc
.in   x f32[8, 32]
.out  y f32[8, 32]
.tile a ub f32[8, 32]
.tile b ub f32[8, 32]
.reg  f32 seen
    ST a[0, 0], 1.0
    TLOAD a, x
    LD seen, a[0, 0]
    ST a[0, 1], seen
    TABS b, a
    TABS b, b
    ST b[0, 0], 0.0
    TSTORE y, b
    ST b[0, 0], 1.0
