; A queue needs both sections.
; Holds on: 2201 3510
.queue q v2c f16[16, 16]
.tile t ub f16[16, 16], fill=0
    TPUSH q, t  ;! operand
