; The tile library has no backend for these chips.
; Holds on: 1001 2002 3002 3102 5102
.tile a ub f32[8, 8], fill=3
    TMUL a, a, a    ;! unsupported-op
