; The first block has long ended when its credit comes.
; Holds on: 2201 3510
.const FIXED = 0
.blocks 3
    set_cross_flag MTE3, 0, mode=0      ;! leftover-flag
    IF FIXED || BLOCK_IDX > 0
        wait_cross_flag MTE2, 0, mode=0
    ENDIF
