; An undefined lane spoils its own bit, through bitwise operations too.
; Holds on: 2201 3510
.sync auto
.const FIXED = 0
.in x f32[50]
.out z f32[51 - FIXED]
.tile a ub f32[64]
.tile d ub f32[64], fill=0
.tile low ub u16[16]
.tile high ub u16[16]
.tile low_bytes ub u8[32] @ low
.tile high_bytes ub u8[32] @ high
COPY_PAD a, x
VCMPS low_bytes, a, 0.0, gt
VCMPS high_bytes, a, 1.0, lt
VAND low, low, high
VNOT low, low
low = low | high
VSEL d, low, d, 2.0
COPY_PAD z, d ;! uninit
