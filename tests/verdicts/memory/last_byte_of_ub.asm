; A placed tile may use the whole memory, and no more.
; Holds on: 2201 3510
.const FIXED = 0
.tile a ub f32[8, 32] @ sizeof(ub) - 1024 + 32 * !FIXED ;! out-of-bounds
    TEXPANDS a, 0.0
