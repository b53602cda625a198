; These chips fill L0 from L1 alone.
; Holds on: 3510 5102
.in   x f16[16, 16]
.tile b l0b f16[16, 16]
    COPY b, x    ;! operand
