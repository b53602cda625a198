; The Kirins accumulate products of f16 in f16.
; Holds on: 3003 3113
.const FIXED = 0
.if FIXED
.const SUM = f16
.else
.const SUM = f32
.endif
.tile a l0a f16[16, 16], fill=1
.tile b l0b f16[16, 16], fill=1
.tile c l0c SUM[16, 16]
    TMATMUL c, a, b    ;! operand
