; UB addresses are multiples of 32.
; Holds on: 2201 3510
.const FIXED = 0
.tile a ub f32[8, 32] @ 48 + 16 * FIXED ;! misaligned
    TEXPANDS a, 0.0
