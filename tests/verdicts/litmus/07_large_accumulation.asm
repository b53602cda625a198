; Ten fractals of result are enough.
; Holds on: 2201 3510
.tile left  l0a f16[32, 32], fill=1
.tile right l0b f16[32, 80], fill=1
.tile sum   l0c f32[32, 80]
    TMATMUL sum, left, right
    TMATMUL_ACC sum, left, right
    TMATMUL_ACC sum, sum, left, right
