; The second set finds the flag already up.
; Holds on: 2201 3510
.const FIXED = 0
    set_flag  V, MTE3, 5
.if FIXED
    wait_flag V, MTE3, 5
.endif
    set_flag  V, MTE3, 5                ;! double-set
    wait_flag V, MTE3, 5
.if !FIXED
    wait_flag V, MTE3, 5
.endif
