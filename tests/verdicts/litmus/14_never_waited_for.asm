; Of two flags, one is still up at the end.
; Holds on: 2201 3510
.const FIXED = 0
    set_flag  MTE3, V, 0
    set_flag  MTE3, V, 1                ;! leftover-flag
    wait_flag MTE3, V, 0
.if FIXED
    wait_flag MTE3, V, 1
.endif
