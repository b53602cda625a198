; Windows whose address ranges interleave share no byte.
; Holds on: 2201 3510
.const FIXED = 0
.in   x f32[8, 32]
.tile wide ub f32[8, 64]
    TLOAD wide[:, 0:32], x              ;! race
    TEXPANDS wide[:, 24 + 8 * FIXED:64], 0.0 ;! race
