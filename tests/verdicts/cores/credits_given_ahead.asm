; A ring of 15 slots: the answers keep the sender from ever being more than 15 ahead.
; Holds on: 2201 3510
.const FIXED = 0
.const AHEAD = 16 - FIXED
.core cube
    FOR i, 0, 40
        IF i >= AHEAD
            wait_cross_flag FIX, 1
        ENDIF
        set_cross_flag FIX, 0           ;! double-set
    ENDFOR
.core vector
    FOR i, 0, 40
        wait_cross_flag MTE2, 0
        IF i < 40 - AHEAD
            set_cross_flag MTE2, 1      ;! double-set
        ENDIF
    ENDFOR
