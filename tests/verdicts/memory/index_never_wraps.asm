; A negative index does not count from the end.
; Holds on: 2201 3510
.const FIXED = 0
.tile a ub f32[8, 32], fill=1
.reg  f32 seen
FOR row, 7, FIXED - 2, -1
    LD seen, a[row, 0]                  ;! out-of-bounds
ENDFOR
