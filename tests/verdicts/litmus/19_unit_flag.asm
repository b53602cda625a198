; The unit flag stands in for the flags from M to FIX and back.
; Holds on: 2201 3510
.out  y f32[128, 64]
.tile left  l0a f16[64, 16], fill=1
.tile right l0b f16[16, 64], fill=1
.tile sum   l0c f32[64, 64]
FOR row, 0, 128, 64
    TMATMUL sum, left, right, phase=partial
    TMATMUL_ACC sum, left, right, phase=final
    TSTORE y[row, 0], sum, phase=final
ENDFOR
