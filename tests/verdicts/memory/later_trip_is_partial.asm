; A fault is found after trips that were wholly defined.
; Holds on: 2201 3510
.sync auto
.const FIXED = 0
.in x f32[4, 64]
.out z f32[4, 64]
.tile a ub f32[1, 64], slots=4
FOR i, 0, 4
    TLOAD a[i][:, 0:(i < 3 || FIXED ? 64 : 56)], x[i, 0]
    TSTORE z[i, 0], a[i] ;! uninit
ENDFOR
