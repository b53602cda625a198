; Each side waits for the other to begin.
; Holds on: 2201 3510
.const FIXED = 0
.core cube
    wait_cross_flag FIX, 1              ;! deadlock
    set_cross_flag FIX, 0
.core vector
.if FIXED
    set_cross_flag MTE2, 1
    wait_cross_flag MTE2, 0
.else
    wait_cross_flag MTE2, 0             ;! deadlock
    set_cross_flag MTE2, 1
.endif
