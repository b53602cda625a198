; The first wait is met by the first set, which does not cover the second load.
; Holds on: 2201 3510
.in   x f32[8, 32]
.tile a ub f32[8, 32]
.tile b ub f32[8, 32]
    wait_flag MTE2, V, 0
    TABS a, a
    TABS b, b                           ;! race
    wait_flag MTE2, V, 0
    TLOAD a, x
    set_flag MTE2, V, 0
    TLOAD b, x                          ;! race
    set_flag MTE2, V, 0
