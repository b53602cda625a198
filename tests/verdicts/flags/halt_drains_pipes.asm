; Queued work still runs after HALT, and the checks at the end are still made.
; Holds on: 2201 3510
    wait_flag MTE2, V, 0
    set_flag  V, MTE3, 0                ;! leftover-flag
    set_flag  MTE2, V, 0
    HALT
    wait_flag V, MTE3, 0
