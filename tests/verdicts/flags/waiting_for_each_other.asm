; Each set is queued behind the wait that the other would end.
; Holds on: 2201 3510
    wait_flag MTE2, V, 0                ;! deadlock
    wait_flag V, MTE2, 0                ;! deadlock
    set_flag  MTE2, V, 0
    set_flag  V, MTE2, 0
