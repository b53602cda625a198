; Scalar accesses have owners too.
; Holds on: 2201 3510
.sync auto
.const FIXED = 0
.reg r
.tile a ub i32[16] @ 0
.tile b ub i32[8] @ 32 + 32 * FIXED
TEXPANDS a, 1
ST b[0], 2 ;! clobbered
LD r, a[7]
LD r, a[8] ;! clobbered
