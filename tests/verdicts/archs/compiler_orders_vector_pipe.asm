; The vendor's compiler adds the barrier where a chip needs one.
; Holds on: 1001 2002 2201 3002 3102 3510 5102 3003 3113
.sync ascendc
.tile a ub f32[64], fill=2
    VMUL a, a, a
    VADD a, a, a
