; A narrowing cast may work in place, and carries its tail along.
; Holds on: 2201 3510
.sync auto
.const FIXED = 0
.in x f32[50]
.out z f16[51 - FIXED]
.tile wide ub f32[64]
.tile narrow ub f16[64] @ wide
COPY_PAD wide, x
VCAST narrow, wide
COPY_PAD z, narrow ;! uninit
