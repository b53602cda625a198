; Under `auto` no flag is needed.
; Holds on: 2201 3510
.sync auto
.in   x f32[8, 32]
.out  y f32[8, 32]
.tile a ub f32[8, 32]
FOR trip, 0, 2
    TLOAD a, x
    TABS a, a
    ST a[0, 0], 0.0
    TSTORE y, a
ENDFOR
