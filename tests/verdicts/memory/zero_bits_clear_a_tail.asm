; An AND with 0 is defined, whatever the other operand holds.
; Holds on: 2201 3510
.sync auto
.const FIXED = 0
.in x i16[10]
.out z i16[16]
.tile a ub i16[16]
.tile keep ub i16[16], fill=0
TLOAD a[0:10], x
TEXPANDS keep[0:11 - FIXED], -1
TAND a, a, keep
TSTORE z, a ;! uninit
