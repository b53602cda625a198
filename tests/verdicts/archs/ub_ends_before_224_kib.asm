; These chips have less than 224 KiB of UB.
; Holds on: 2201 3003 3113
.tile a ub f32[64] @ 224 * 1024    ;! out-of-bounds
    VDUP a, 0
