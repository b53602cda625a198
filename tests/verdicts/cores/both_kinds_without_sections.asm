; Holds on: 2201 3510
.tile a ub f32[8, 32]
.tile left  l0a f16[16, 16], fill=1
.tile right l0b f16[16, 16], fill=1
.tile sum   l0c f32[16, 16]
    TEXPANDS a, 1.0
    TMATMUL sum, left, right            ;! operand
