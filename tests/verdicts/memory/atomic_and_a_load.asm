; An atomic store races with a load, whichever comes first.
; Holds on: 2201 3510
.const FIXED = 0
.inout early f32[1, 8] = 0
.inout late  f32[1, 8] = 0
.tile  a ub f32[1, 8], fill=1
.tile  b ub f32[1, 8]
.tile  c ub f32[1, 8]
    TLOAD  b, late                      ;! race
    TSTORE early, a, atomic=add         ;! race
.if FIXED
    pipe_barrier ALL
.endif
    TSTORE late, a, atomic=add          ;! race
    TLOAD  c, early                     ;! race
