; These chips compare only two vectors.
; Holds on: 1001 3102
.tile a    ub f16[256], fill=3
.tile bits ub u8[32]
    VCMPS bits, a, 1, gt    ;! unsupported-op
