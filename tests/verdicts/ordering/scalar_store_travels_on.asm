; Once flagged, a scalar store follows a chain like any other work.
; Holds on: 2201 3510
.include "handoff.inc"
.out  y f32[8, 32]
.tile a ub f32[8, 32], fill=1
    ST a[1, 1], 3.0
    handoff S, V
    handoff V, MTE3
    TSTORE y, a
