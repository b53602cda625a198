; A select writes its scratch before its barrier, and not after it.
.const FIXED = 0
.tile a   ub f32[1, 64], fill=1
.tile d   ub f32[1, 64]
.tile e   ub f32[1, 64]
.tile m   ub u8[1, 32], fill=1
.tile tmp ub u8[1, 32]
    TEXPANDS tmp, 0             ;! race
.if FIXED
    pipe_barrier V
.endif
    TSEL d, m, a, a, tmp        ;! race
    TSEL e, m, a, a, tmp
