; PRINT is no access.
; Holds on: 2201 3510
.in   x f32[8, 32]
.tile a ub f32[8, 32]
    TLOAD a, x
    PRINT a
