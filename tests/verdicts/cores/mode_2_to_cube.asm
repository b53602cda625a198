; The cube core reads what both vector cores wrote.
; Holds on: 2201 3510
.const FIXED = 0
.work w f16[16, 16]
.tile a ub f16[8, 16], fill=1
.tile m l1 f16[16, 16]
.core vector
    TSTORE w[SUBBLOCK_IDX * 8, 0], a    ;! race
.if FIXED
    set_cross_flag MTE3, 0
.endif
.core cube
.if FIXED
    wait_cross_flag MTE2, 0
.endif
    TLOAD m, w                          ;! race
