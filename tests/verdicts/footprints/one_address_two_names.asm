; Races are between bytes, whatever the tiles are called.
; Holds on: 2201 3510
.const FIXED = 0
.in   x f32[8, 32]
.tile a ub f32[8, 32] @ 0
.tile b ub f16[8, 32] @ 1024 - 32 * !FIXED
    TLOAD a, x                          ;! race
    TEXPANDS b, 0.0                     ;! race
