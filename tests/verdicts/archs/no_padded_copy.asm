; The first generation moves whole blocks only.
; Holds on: 1001 2002
.out  z f32[3]
.tile a ub f32[8], fill=3
    COPY_PAD z, a, len=12    ;! unsupported-op
