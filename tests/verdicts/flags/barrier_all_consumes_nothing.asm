; A flag stays up across the barrier on everything.
; Holds on: 2201 3510
    set_flag V, MTE2, 0
    pipe_barrier ALL
    wait_flag V, MTE2, 0
