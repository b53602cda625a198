; A view is its buffer's bytes under another type.
; Holds on: 2201 3510
.const FIXED = 0
.work spill f32[16, 32]
.view halves f16[8, 64] @ spill[7 + FIXED, 0]
.tile a ub f32[8, 32], fill=1
.tile b ub f16[8, 64], fill=1
    TSTORE spill[0, 0], a               ;! race
    TSTORE halves, b                    ;! race
