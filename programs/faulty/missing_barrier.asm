; Faulty on 2201: one vector instruction reads what the one ahead of it is still writing.
;
; Even within a pipe, an instruction may start before the last has finished.
; -D FIXED=1 mends it. With --arch 3510 it is right as it stands.
.include "handoff.inc"
.arch  2201
.const FIXED = 0

.in    celsius    f32[8, 128]
.out   fahrenheit f32[8, 128]
.tile  degrees ub f32[8, 128]

    TLOAD   degrees, celsius
    handoff MTE2, V
    TMULS   degrees, degrees, 1.8       ;! race
.if FIXED
    pipe_barrier V
.endif
    TADDS   degrees, degrees, 32.0      ;! race
    handoff V, MTE3
    TSTORE  fahrenheit, degrees
