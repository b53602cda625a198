; Scalar stores define and cover GM, through views too.
; Holds on: 2201 3510
.sync auto
.const FIXED = 0
.out z i32[2, 4] ;! unwritten
.work w i32[4]
.view turned i32[4, 2] @ z[0, 0], strides=[1, 4]
.reg r
FOR i, 0, 3 + FIXED
    ST w[i], i
    LD r, w[i]
    ST turned[i, 0], r
    LD r, z[0, i]
    ST turned[i, 1], r
ENDFOR
