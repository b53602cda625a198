; These chips have no cast to 64 bits.
; Holds on: 1001 2002 3102 3113
.tile a ub i32[32], fill=3
.tile b ub i64[32]
    VCAST b, a    ;! unsupported-dtype
