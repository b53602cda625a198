; A flag is named by both pipes and the id, and ids 6 and 7 are as good as the rest.
; Holds on: 2201 3510
FOR id, 0, 8
    set_flag MTE2, V, id
    set_flag V, MTE2, id
    set_flag MTE2, MTE3, id
ENDFOR
FOR id, 0, 8
    wait_flag MTE2, V, id
    wait_flag V, MTE2, id
    wait_flag MTE2, MTE3, id
ENDFOR
