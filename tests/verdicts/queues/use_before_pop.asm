; The pop is a load here, so V must wait for it.
; Holds on: 2201
.const FIXED = 0
.include "handoff.inc"
.queue q c2v f32[16, 16], slots=2, split=rows
.core cube
.tile product l0c f32[16, 16]
    TPUSH q, product
.core vector
.tile part ub f32[8, 16]
    TPOP  part, q   ;! race
.if FIXED
    handoff MTE2, V
.endif
    TABS  part, part    ;! race
    TFREE q
