; The register-based chips compare i32 in every way.
; Holds on: 3510 5102 3003 3113
.tile a    ub i32[256], fill=3
.tile bits ub u8[32]
    VCMP bits, a, a, lt
