; No source says whether FIX orders its own writes.
; Holds on: 2201 3510
.const FIXED = 0
.out  y f32[16, 16]
.tile sum l0c f32[16, 16], fill=1
    TSTORE y, sum                       ;! race
.if FIXED
    pipe_barrier FIX
.endif
    TSTORE y, sum                       ;! race
