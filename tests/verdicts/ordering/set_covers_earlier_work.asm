; One set covers all the work before it, and none after.
; Holds on: 2201 3510
.in   x f32[8, 32]
.tile a ub f32[8, 32]
.tile b ub f32[8, 32]
.tile late ub f32[8, 32]
    TLOAD a, x
    TLOAD b, x
    set_flag MTE2, V, 0
    TLOAD late, x                       ;! race
    wait_flag MTE2, V, 0
    TADD a, a, b
    TABS late, late                     ;! race
