; These chips have the event ids 0 to 3.
; Holds on: 1001 3003 3113
    set_flag  V, MTE3, 7    ;! operand
    wait_flag V, MTE3, 7    ;! operand
