; Faulty: an all-reduce reads the other devices' squares, which may not have been stored yet.
;
; The signal leaves from S while MTE3 is still storing. -D FIXED=1 waits for the store first.
; Holds on: 2201 3510
.include "handoff.inc"
.devices 2
.const FIXED = 0

.in    x        f32[8, 64]
.out   total    f32[8, 64]              ; the sum of the squares over all devices
.work  squares  f32[8, 64]
.inout arrivals i32[1] = 0
.tile  sums     ub f32[8, 64]
.tile  part     ub f32[8, 64]

    TLOAD   part, x
    handoff MTE2, V
    TMUL    part, part, part
    handoff V, MTE3
    TSTORE  squares, part                   ;! race
.if FIXED
    pipe_barrier ALL
.endif
    FOR peer, 0, DEVICE_NUM
        IF peer != DEVICE_IDX
            .view theirs i32[1] @ arrivals, device=peer
            TNOTIFY theirs, 1, add
        ENDIF
    ENDFOR
    TWAIT   arrivals, DEVICE_NUM - 1, ge
    TREDUCE total, squares, sums, part      ;! race
