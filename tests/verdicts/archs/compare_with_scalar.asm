; These chips compare a vector with a scalar.
; Holds on: 2002 2201 3002 3510 5102 3003 3113
.tile a    ub f16[256], fill=3
.tile bits ub u8[32]
    VCMPS bits, a, 1, gt
