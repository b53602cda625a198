; These chips cast to 64 bits.
; Holds on: 2201 3002 3510 5102 3003
.tile a ub i32[32], fill=3
.tile b ub i64[32]
    VCAST b, a
