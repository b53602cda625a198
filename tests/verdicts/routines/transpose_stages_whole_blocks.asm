; Five columns are staged as eight rows.
.const FIXED = 0
.tile a   ub f32[16, 8], valid=[16, 5], fill=1
.tile d   ub f32[8, 16], valid=[5, 16]
.tile tmp ub f32[5 + 3 * FIXED, 16] @ 0x4000
    TTRANS d, a, tmp            ;! out-of-bounds
