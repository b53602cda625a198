; Each slot of a tile has its own bytes.
; Holds on: 2201 3510
.const FIXED = 0
.in   x f32[8, 32]
.tile a ub f32[8, 32], slots=2
    TLOAD a[0], x                       ;! race
    TEXPANDS a[FIXED], 0.0              ;! race
