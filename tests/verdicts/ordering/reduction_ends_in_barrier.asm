; On 2201 the routine behind a float row reduction ends with a barrier on V.
.arch 2201
.tile a    ub f32[8, 64], fill=1
.tile tmp  ub f32[8, 64]
.tile sums ub f32[8, 1], layout=col
    TROWSUM sums, a, tmp
    TROWEXPANDDIV a, a, sums
