; The register-based chips finish one vector instruction before the next.
; Holds on: 3510 5102 3003 3113
.tile a ub f32[64], fill=2
.tile b ub f32[64]
    VMUL b, a, a
    VADD b, b, a
