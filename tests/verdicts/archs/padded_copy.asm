; Later chips copy any number of bytes.
; Holds on: 2201 3002 3102 3510 5102 3003 3113
.out  z f32[3]
.tile a ub f32[8], fill=3
    COPY_PAD z, a, len=12
