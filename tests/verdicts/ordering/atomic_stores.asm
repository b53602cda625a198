; Atomic stores do not race with each other.
; Holds on: 2201 3510
.inout total f32[8, 32] = 0
.tile a ub f32[8, 32], fill=1
    TSTORE total, a, atomic=add
    TSTORE total, a, atomic=add
