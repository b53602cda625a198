; A 4-byte tile in L0B starts on 1024 bytes.
; Holds on: 1001 2002 2201 3002 3102 3510 5102 3003 3113
.const FIXED = 0
.tile m l1  f32[16, 16], fill=0
.tile b l0b f32[16, 16] @ 1536 + 512 * FIXED    ;! misaligned
    COPY b, m
