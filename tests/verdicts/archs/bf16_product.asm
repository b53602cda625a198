; These two compute in bf16.
; Holds on: 3510 5102
.tile a ub bf16[128], fill=3
    VMUL a, a, a
