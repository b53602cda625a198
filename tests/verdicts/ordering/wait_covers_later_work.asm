; A wait does nothing for what its pipe was given before it.
; Holds on: 2201 3510
.in   x f32[8, 32]
.tile a ub f32[8, 32]
.tile b ub f32[8, 32]
    TLOAD a, x                          ;! race
    set_flag MTE2, V, 0
    TABS b, a                           ;! race
    wait_flag MTE2, V, 0
