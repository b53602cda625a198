; Only the chosen lane counts.
; Holds on: 2201 3510
.sync auto
.const FIXED = 0
.out z f32[64]
.tile good ub f32[64], fill=1
.tile bad ub f32[64]
.tile bits ub u8[32]
TCMPS bits, good, FIXED, eq
TSEL bad, bits, good, bad
TSTORE z, bad ;! uninit
