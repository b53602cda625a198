; A product spoils the rows and columns that were not loaded.
; Holds on: 2201 3510
.sync auto
.const FIXED = 0
.in x f16[10, 32]
.in y f16[32, 16]
.out z f32[10, 17 - FIXED]
.tile left l1 f16[16, 32]
.tile right l1 f16[32, 32]
.tile a l0a f16[16, 32]
.tile b l0b f16[32, 32]
.tile c l0c f32[16, 32]
TLOAD left[0:10, :], x
TLOAD right[:, 0:16], y
TMOV a, left
TMOV b, right
TMATMUL c, a, b
TSTORE z, c[0:10, 0:17 - FIXED] ;! uninit
