; Only two chips compute in bf16.
; Holds on: 1001 2002 2201 3002 3102 3003 3113
.tile a ub bf16[128], fill=3
    VMUL a, a, a    ;! unsupported-dtype
