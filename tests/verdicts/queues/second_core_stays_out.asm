; Even with no split, both vector cores must take part.
; Holds on: 2201
.queue q c2v f32[16, 16]
.core cube
.tile product l0c f32[16, 16]
    TPUSH q, product    ;! leftover-flag
.core vector
.tile part ub f32[16, 16]
    IF SUBBLOCK_IDX == 0
        TPOP  part, q
        TFREE q
    ENDIF
