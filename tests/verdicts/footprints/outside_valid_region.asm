; An instruction touches only its valid region, to the byte.
; Holds on: 2201 3510
.const FIXED = 0
.tile bytes ub u8[4, 32], valid=[4, 10]
    TEXPANDS bytes, 7                   ;! race
    ST bytes[2, 9 + FIXED], 1           ;! race
