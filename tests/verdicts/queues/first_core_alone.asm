; With no split, the second vector core may stay out.
; Holds on: 3510
.queue q c2v f32[16, 16]
.core cube
.tile product l0c f32[16, 16]
    TPUSH q, product
.core vector
.tile part ub f32[16, 16]
    IF SUBBLOCK_IDX == 0
        TPOP  part, q
        TFREE q
    ENDIF
