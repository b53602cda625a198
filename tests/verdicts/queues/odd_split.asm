; A slot that cannot be halved.
; Holds on: 2201 3510
.queue q c2v f32[15, 16], split=rows    ;! operand
