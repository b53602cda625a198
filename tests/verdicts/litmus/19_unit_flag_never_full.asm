; A store waits for a final product that never comes.
; Holds on: 2201 3510
.out  y f32[64, 64]
.tile left  l0a f16[64, 16], fill=1
.tile right l0b f16[16, 64], fill=1
.tile sum   l0c f32[64, 64]
    TMATMUL sum, left, right, phase=partial
    TSTORE y, sum, phase=final          ;! deadlock
