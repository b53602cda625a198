; The barrier on everything stalls issue, so the set that would free V is never reached.
; Holds on: 2201 3510
.const FIXED = 0
    wait_flag MTE2, V, 0                ;! deadlock
.if !FIXED
    pipe_barrier ALL
.endif
    set_flag MTE2, V, 0
.if FIXED
    pipe_barrier ALL
.endif
