; An atomic store reads its destination.
; Holds on: 2201 3510
.sync auto
.const FIXED = 0
.out z f32[64]
.tile a ub f32[64], fill=1
IF FIXED
    TSTORE z, a
ENDIF
TSTORE z, a, atomic=add ;! uninit
