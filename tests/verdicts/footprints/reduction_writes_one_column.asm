; A row reduction leaves the rest of its destination alone.
; Holds on: 2201 3510
.const FIXED = 0
.tile a    ub f32[8, 64], fill=1
.tile tmp  ub f32[8, 64]
.tile sums ub f32[8, 8]
    TROWSUM sums, a, tmp                ;! race
    ST sums[3, FIXED], 0.0              ;! race
