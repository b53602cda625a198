; In L0, elements of 2 bytes need 512 and elements of 4 need 1024.
; Holds on: 2201 3510
.const FIXED = 0
.tile left  l0a f16[16, 16] @ 512
.tile right l0b f16[16, 16] @ 256 + 256 * FIXED ;! misaligned
.tile sum   l0c f32[16, 16] @ 512 + 512 * FIXED ;! misaligned
