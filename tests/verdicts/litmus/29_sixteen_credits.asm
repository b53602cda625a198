; A cross-core flag counts to 15. The waits might come in time, but nothing makes them.
; Holds on: 2201 3510
.const FIXED = 0
.core vector
    FOR i, 0, 16 - FIXED
        wait_cross_flag MTE2, 0
    ENDFOR
.core cube
    FOR i, 0, 16 - FIXED
        set_cross_flag FIX, 0           ;! double-set
    ENDFOR
