; Work queues behind a wait while issue goes on, and sees what the later set covers.
; Holds on: 2201 3510
.include "handoff.inc"
.reg  f32 corner
.inout x f32[8, 32] = -4
.tile a ub f32[8, 32]
    wait_flag MTE2, V, 0
    TABS a, a
    TLOAD a, x
    set_flag MTE2, V, 0
    handoff V, S
    LD corner, a[7, 31]
    ASSERT corner == 4.0, "TABS ran after the load"
