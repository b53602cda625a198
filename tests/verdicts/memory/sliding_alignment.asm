; A computed address is reported where it is assigned.
; Holds on: 2201 3510
.const FIXED = 0
.tile a ub f32[8, 32]
FOR step, 0, 3
    TASSIGN a, step * (1040 + 16 * FIXED) ;! misaligned
    TEXPANDS a, 0.0
ENDFOR
