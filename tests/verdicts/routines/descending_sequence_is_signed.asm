; With `tmp` the routine negates the sequence, which it cannot do for an unsigned type.
.const FIXED = 0
.if FIXED
.const T = i32
.else
.const T = u32
.endif
.tile d   ub T[1, 64]
.tile tmp ub f32[1, 512]
    TCI d, 0, tmp, descending=1    ;! operand
