; Faulty: the vector pipe computes on a tile that may not have arrived.
;
; Pipes run side by side, so the order of two lines says nothing about the order of their work.
; -D FIXED=1 mends it.
.const FIXED = 0

.in    x f32[8, 128]
.out   y f32[8, 128]
.tile  values ub f32[8, 128]

    TLOAD     values, x                 ;! race
.if FIXED
    set_flag  MTE2, V, 0
    wait_flag MTE2, V, 0
.endif
    TRELU     values, values            ;! race
    set_flag  V, MTE3, 0
    wait_flag V, MTE3, 0
    TSTORE    y, values
