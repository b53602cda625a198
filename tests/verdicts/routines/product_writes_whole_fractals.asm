; A product of 12 rows overwrites all 16.
.const FIXED = 0
.out  z f32[16, 16]
.tile a l0a f16[16, 16], valid=[12 + 4 * FIXED, 16], fill=1
.tile b l0b f16[16, 16], fill=1
.tile c l0c f32[16, 16], fill=0
    TMATMUL   c, a, b           ;! uninit
    set_flag  M, FIX, 0
    wait_flag M, FIX, 0
    TSTORE    z, c              ;! uninit
