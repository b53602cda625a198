; A copy may start at any byte of global memory.
; Holds on: 2201 3510
.in   x u8[1, 64]
.tile a ub u8[1, 32]
    TLOAD a, x[0, 3]
