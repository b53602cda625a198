; A TASSIGN does not move work that is already queued.
; Holds on: 2201 3510
.include "handoff.inc"
.tile a ub f32[8, 32]
.reg  f32 seen
    TASSIGN a, 0
    wait_flag MTE2, V, 0
    TEXPANDS a, 1.0
    TASSIGN a, 0x1000
    TEXPANDS a, 2.0
    set_flag MTE2, V, 0
    handoff V, S
    TASSIGN a, 0
    LD seen, a[0, 0]
    ASSERT seen == 1.0, "the first fill stayed at address 0"
