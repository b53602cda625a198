; An id that is only known at run time is checked then.
; Holds on: 2201 3510
.const FIXED = 0
FOR id, 0, 9 - FIXED
    set_flag  V, MTE3, id               ;! operand
    wait_flag V, MTE3, id
ENDFOR
