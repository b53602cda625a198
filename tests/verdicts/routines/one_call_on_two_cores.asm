; The same routine on another core is another call.
; Holds on: 2201
.const FIXED = 0
.blocks 2 - FIXED
.out z f32[64]
.tile a ub f32[64], fill=1
.reg i64 calls
.routine Store, calls
    COPY z, a ;! race
.endroutine
