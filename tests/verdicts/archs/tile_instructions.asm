; The tile library has a backend for these chips.
; Holds on: 2201 3510 3003 3113
.tile a ub f32[8, 8], fill=3
    TMUL a, a, a
