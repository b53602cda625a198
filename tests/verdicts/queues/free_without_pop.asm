; A second free for one pop.
; Holds on: 3510
.queue q c2v f32[16, 16], slots=2, split=rows
.core cube
.tile product l0c f32[16, 16]
    TPUSH q, product
.core vector
.tile part ub f32[8, 16]
    TPOP  part, q
    TFREE q
    TFREE q     ;! operand
