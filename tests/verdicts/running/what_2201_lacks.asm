; Assembly reports all of these at once.
.arch 2201
.in   x f32[8, 32]
.tile a ub f32[8, 32]
.tile brain  ub  bf16[8, 32]
.tile staged l1  f32[16, 32]
    TADD brain, brain, brain            ;! unsupported-dtype
    TINTERLEAVE a, a, a, a              ;! unsupported-op
    TSUM a, a, a                        ;! unknown-op
    TABS a, absent                      ;! name
    TMOV staged, a                      ;! operand
    TSTORE x, a                         ;! operand
