; One pop too many.
; Holds on: 2201 3510
.const FIXED = 0
.queue q c2v f32[16, 16], slots=2, split=rows
.core cube
.tile product l0c f32[16, 16]
    TPUSH q, product
.if FIXED
    TPUSH q, product
.endif
.core vector
.tile part ub f32[8, 16]
    TPOP  part, q
    TFREE q
    pipe_barrier MTE2
    TPOP  part, q   ;! deadlock
    TFREE q
