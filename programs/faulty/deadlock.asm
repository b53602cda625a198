; Faulty: the first trip waits for a flag that only the end of a trip sets.
;
; A flag that means "the tile is free" must be set once before the loop, and waited for once
; after it. -D FIXED=1 mends it.
.include "handoff.inc"
.const FIXED = 0

.in    x f32[32, 128]
.out   y f32[32, 128]
.tile  band ub f32[8, 128]

.if FIXED
    set_flag  MTE3, MTE2, 0
.endif
FOR row, 0, 32, 8
    wait_flag MTE3, MTE2, 0             ;! deadlock
    TLOAD     band, x[row, 0]
    set_flag  MTE2, MTE3, 0
    wait_flag MTE2, MTE3, 0             ;! deadlock
    TSTORE    y[row, 0], band
    set_flag  MTE3, MTE2, 0
ENDFOR
.if FIXED
    wait_flag MTE3, MTE2, 0
.endif
