; Nothing is reported after a stop, not even the flag that is still up.
.const FIXED = 0
    set_flag V, S, 0
FOR trip, 0, 4
    ASSERT trip < 3 + FIXED, "three trips at most" ;! assert
ENDFOR
    wait_flag V, S, 0
