; A scalar load makes S wait for MTE2 only if it reads what MTE2 writes.
; Holds on: 2201 3510
.sync ascendc
.const FIXED = 0
.in   x f32[8, 32]
.tile a ub f32[8, 32]
.tile other ub f32[8, 32], fill=1
.reg  f32 seen
    TLOAD a, x                          ;! race
    LD seen, other[0, 0]
.if FIXED
    LD seen, a[0, 0]
.endif
    TABS other, a                       ;! race
