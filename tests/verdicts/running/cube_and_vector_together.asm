; A split chip has no core with both UB and L1.
; Holds on: 2201 3510
.in   x f16[16, 16]
.tile a      ub f16[16, 16]
.tile staged l1 f16[16, 16]
    TLOAD a, x
    TLOAD staged, x                     ;! operand
