; The cube core gets a credit only once both vector cores have set.
; Holds on: 2201 3510
.const FIXED = 0
.core cube
    wait_cross_flag MTE2, 0             ;! deadlock
.core vector
    IF FIXED || SUBBLOCK_IDX == 0
        set_cross_flag MTE3, 0
    ENDIF
