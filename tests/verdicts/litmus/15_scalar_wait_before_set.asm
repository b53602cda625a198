; A wait on S stops the set behind it from ever being issued.
; Holds on: 2201 3510
    wait_flag MTE2, S, 0                ;! deadlock
    set_flag  MTE2, S, 0
