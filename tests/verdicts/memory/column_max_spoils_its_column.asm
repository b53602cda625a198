; A reduction spoils its own column.
; Holds on: 2201 3510
.sync auto
.const FIXED = 0
.in x f32[8, 60]
.out z f32[61 - FIXED]
.tile a ub f32[8, 64]
TLOAD a[:, 0:60], x
TCOLMAX a[0:1, :], a
TSTORE z, a[0:1, 0:61 - FIXED] ;! uninit
