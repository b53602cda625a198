; No source says whether MTE1 orders its own writes.
; Holds on: 2201 3510
.const FIXED = 0
.tile staged l1  f16[16, 16], fill=1
.tile left   l0a f16[16, 16]
    TMOV left, staged                   ;! race
.if FIXED
    pipe_barrier MTE1
.endif
    TMOV left, staged                   ;! race
