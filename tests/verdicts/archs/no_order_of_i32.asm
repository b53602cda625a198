; 2201 compares i32 only for equality.
; Holds on: 2201
.tile a    ub i32[256], fill=3
.tile bits ub u8[32]
    VCMP bits, a, a, lt    ;! unsupported-dtype
