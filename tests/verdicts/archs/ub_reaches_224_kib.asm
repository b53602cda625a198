; These chips have 248 KiB of UB or more.
; Holds on: 1001 2002 3002 3102 3510 5102
.tile a ub f32[64] @ 224 * 1024
    VDUP a, 0
