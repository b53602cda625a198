; The cube core runs what precedes the first section too, and has no V.
; Holds on: 2201 3510
.const FIXED = 0
.tile a ub f32[8, 32]
.if FIXED
.core vector
.endif
    TEXPANDS a, 1.0                     ;! operand
.core cube
.core vector
