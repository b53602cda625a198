; The cube core credits both vector cores, and one does not wait.
; Holds on: 2201 3510
.const FIXED = 0
.core cube
    set_cross_flag FIX, 3               ;! leftover-flag
.core vector
    IF FIXED || SUBBLOCK_IDX == 0
        wait_cross_flag MTE2, 3
    ENDIF
