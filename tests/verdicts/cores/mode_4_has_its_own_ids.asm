; A set in mode 2 does not answer a wait in mode 4.
.arch 3510
.const FIXED = 0
.core cube
    set_cross_flag FIX, 0
.core vector
    wait_cross_flag MTE2, 0, mode=FIXED ? 2 : 4     ;! deadlock
