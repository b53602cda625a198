; These chips have the event ids 0 to 7.
; Holds on: 2002 2201 3002 3102 3510 5102
    set_flag  V, MTE3, 7
    wait_flag V, MTE3, 7
