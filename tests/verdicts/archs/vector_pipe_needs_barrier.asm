; Here a vector instruction may start before the last one has written.
; Holds on: 1001 2002 2201 3002 3102
.tile a ub f32[64], fill=2
.tile b ub f32[64]
    VMUL b, a, a    ;! race
    VADD b, b, a    ;! race
