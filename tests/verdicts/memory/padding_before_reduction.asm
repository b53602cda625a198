; Padding in place defines the tail.
; Holds on: 2201 3510
.sync auto
.const FIXED = 0
.in x f32[8, 20]
.out z f32[8, 1]
.tile a ub f32[8, 64], valid=[8, 20]
.tile whole ub f32[8, 64] @ a, pad=min
.tile tmp ub f32[8, 64]
.tile top ub f32[8, 1], layout=col
TLOAD a, x
IF FIXED
    TFILLPAD whole, a
ENDIF
TROWMAX top, whole, tmp
TSTORE z, top ;! uninit
