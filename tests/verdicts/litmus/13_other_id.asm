; A set does not satisfy a wait on another id. The run stops, so the set is not reported as left over.
; Holds on: 2201 3510
.const FIXED = 0
    set_flag  MTE2, V, 3
    wait_flag MTE2, V, FIXED ? 3 : 4    ;! deadlock
