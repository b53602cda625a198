; A pop with no free.
; Holds on: 3510
.const FIXED = 0
.queue q c2v f32[16, 16], slots=2, split=rows
.core cube
.tile product l0c f32[16, 16]
    TPUSH q, product
.core vector
.tile part ub f32[8, 16]
    TPOP  part, q   ;! leftover-flag
.if FIXED
    TFREE q
.endif
