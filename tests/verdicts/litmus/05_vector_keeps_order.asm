; A register-based vector pipe orders every kind of conflict.
; Holds on: 3510 cpu
.tile a ub f32[8, 32]
.tile b ub f32[8, 32]
    TEXPANDS a, -1.0
    TABS b, a
    TEXPANDS a, 2.0
    TEXPANDS a, 3.0
