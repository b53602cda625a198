; Faulty: two loads announce themselves on one flag, which is a single bit.
;
; Flags that are up at the same time need an event id each. -D FIXED=1 mends it.
.include "handoff.inc"
.const FIXED = 0
.const SECOND_ID = FIXED ? 1 : 0

.in    x f32[16, 128]
.out   y f32[16, 128]
.tile  top    ub f32[8, 128]
.tile  bottom ub f32[8, 128]

    TLOAD     top, x[0, 0]
    set_flag  MTE2, V, 0
    TLOAD     bottom, x[8, 0]
    set_flag  MTE2, V, SECOND_ID        ;! double-set

    wait_flag MTE2, V, 0
    TABS      top, top
    wait_flag MTE2, V, SECOND_ID
    TABS      bottom, bottom

    handoff   V, MTE3
    TSTORE    y[0, 0], top
    TSTORE    y[8, 0], bottom
