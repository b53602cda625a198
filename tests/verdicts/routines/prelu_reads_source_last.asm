; The routine ends in a select, which reads `a` again.
.const FIXED = 0
.tile a   ub f32[1, 64], fill=1
.tile b   ub f32[1, 64], fill=1
.tile d   ub f32[1, 64]
.tile tmp ub u8[2, 32]
    TPRELU   d, a, b, tmp       ;! race
    TEXPANDS b, 0
.if FIXED
    pipe_barrier V
.endif
    TEXPANDS a, 0               ;! race
