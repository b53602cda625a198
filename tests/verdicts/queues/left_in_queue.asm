; A tile that nothing pops.
; Holds on: 2201 3510
.const FIXED = 0
.queue q c2v f32[16, 16], slots=2, split=rows
.core cube
.tile product l0c f32[16, 16]
    TPUSH q, product    ;! leftover-flag
.core vector
.tile part ub f32[8, 16]
.if FIXED
    TPOP  part, q
    TFREE q
.endif
