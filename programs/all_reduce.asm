; Sum an array over all devices, and leave the result on each.
;
; Each device reduces its own band of rows, and broadcasts it. One signal says that an input is ready,
; and another that a band has arrived.
.devices 4

.const ROWS    = 8                      ; of a band
.const COLUMNS = 64

.in    x        f32[DEVICE_NUM * ROWS, COLUMNS]
.out   total    f32[DEVICE_NUM * ROWS, COLUMNS]
.work  band     f32[ROWS, COLUMNS]
.inout arrivals i32[2, 16] = 0          ; a cache line for each of the two counts
.tile  sums     ub f32[ROWS / 2, COLUMNS]
.tile  part     ub f32[ROWS / 2, COLUMNS]

.macro meet count
    FOR peer, 0, DEVICE_NUM
        .view theirs i32[1] @ arrivals[count, 0], device=peer
        TNOTIFY theirs, 1, add
    ENDFOR
    TWAIT arrivals[count, 0], DEVICE_NUM, ge
.endm

.reg top
    top = DEVICE_IDX * ROWS
    meet         0
    TREDUCE      band, x[top:top + ROWS, :], sums, part
    TBROADCAST   total[top:top + ROWS, :], band, part
    pipe_barrier ALL                    ; or the signal overtakes the band
    meet         1
