; A line goes back whole.
; Holds on: 2201 3510
.const FIXED = 0
.blocks 2
.inout x i32[32] = 0
.if FIXED
    ST_DEV x[BLOCK_IDX], 1
.else
    ST x[BLOCK_IDX], 1                  ;! lost-update
    DCCI x[BLOCK_IDX]
.endif
