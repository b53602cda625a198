; Cores may share a line if they take turns.
; Holds on: 2201 3510
.const FIXED = 0
.blocks 2
.inout x i32[32] = 0
FOR turn, 0, 4
    IF turn % 2 == BLOCK_IDX
        ST x[turn], 1                   ;! lost-update
.if FIXED
        DCCI x[turn]
        DSB ALL
.endif
    ENDIF
    SYNCALL
ENDFOR
