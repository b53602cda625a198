; The third push needs a slot back.
; Holds on: 3510
.const FIXED = 0
.queue q c2v f32[16, 16], slots=2, split=rows
.core cube
.tile product l0c f32[16, 16]
    TPUSH q, product
    TPUSH q, product
    TPUSH q, product    ;! deadlock
.core vector
.tile part ub f32[8, 16]
    FOR i, 0, 3
        TPOP  part, q   ;! deadlock
.if FIXED
        TFREE q
.endif
    ENDFOR
