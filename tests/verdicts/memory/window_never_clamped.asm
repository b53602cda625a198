; A slice past the end is a fault, where numpy would shorten it.
; Holds on: 2201 3510
.const FIXED = 0
.in   x f32[8, 32]
.tile a ub f32[8, 32]
    TLOAD a, x[1 - FIXED:9 - FIXED, :]  ;! out-of-bounds
