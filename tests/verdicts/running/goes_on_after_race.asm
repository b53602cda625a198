; A race does not stop the run: the values are those meant, and later faults are found.
; Holds on: 2201 3510
.tile a ub f32[8, 32]
.reg  f32 seen
    TEXPANDS a, 6.0                     ;! race
    LD seen, a[0, 0]                    ;! race
    ASSERT seen == 6.0, "the fill took effect at once"
    set_flag V, S, 0                    ;! leftover-flag
