; A later trip reads what no store has covered.
; Holds on: 2201 3510
.sync auto
.const FIXED = 0
.work w f32[4, 64]
.out z f32[4, 64]
.tile a ub f32[1, 64], fill=1
FOR i, 0, 3 + FIXED
    TSTORE w[i, 0], a
ENDFOR
FOR i, 0, 4
    TLOAD a, w[i, 0]
    TSTORE z[i, 0], a ;! uninit
ENDFOR
