; A wait lowers the flag.
; Holds on: 2201 3510
.const FIXED = 0
    set_flag MTE3, V, 2
FOR trip, 0, 2 - FIXED
    wait_flag MTE3, V, 2                ;! deadlock
ENDFOR
