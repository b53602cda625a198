; Layer norm of a batch of sequences, which 24 cores share out. Each sequence has a length of its own,
; so its last band is short, and the rows are padded in UB.
.include "handoff.inc"
.blocks 24
.const SEQUENCES = 72
.const TOKENS = 4000
.const HIDDEN = 440
.const PADDED = align_up(HIDDEN, 16)
.const BAND = 8

.in    x      f16[TOKENS, HIDDEN]
.in    weight f32[1, HIDDEN]
.in    spans  i32[SEQUENCES, 2]         ; the first token of each, and how many it has
.out   y      f16[TOKENS, HIDDEN]

.tile  weights    ub f32[1, PADDED], valid=[1, HIDDEN]
.tile  band16     ub f16[BAND, PADDED], slots=2
.tile  band32     ub f32[BAND, PADDED]
.tile  deviations ub f32[BAND, PADDED]
.tile  scratch    ub f32[BAND, PADDED]
.tile  moment     ub f32[BAND, 1], layout=col
.tile  moments    ub f32[1, BAND] @ moment
.reg   start, length, height, turn

.macro row_means source
    pipe_barrier V
    TROWSUM      moment, source, scratch
    pipe_barrier V
    TMULS        moments, moments, 1.0 / HIDDEN
    pipe_barrier V
.endm

    TLOAD    weights, weight
    set_flag MTE3, MTE2, 0
    set_flag MTE3, MTE2, 1
    FOR s, BLOCK_IDX, SEQUENCES, BLOCK_NUM
        LD start, spans[s, 0]
        LD length, spans[s, 1]
        FOR done, 0, length, BAND
            height = min(length - done, BAND)
            TSETVALID band32, height, HIDDEN
            TSETVALID deviations, height, HIDDEN
            TSETVALID moment, height, 1
            TSETVALID moments, 1, height

            wait_flag     MTE3, MTE2, turn
            TLOAD         band16[turn][:height, :HIDDEN], x[start + done, 0]
            handoff       MTE2, V
            TCVT          band32, band16[turn][:height, :HIDDEN]
            row_means     band32
            TROWEXPANDSUB band32, band32, moment
            pipe_barrier  V
            TMUL          deviations, band32, band32
            row_means     deviations
            TADDS         moments, moments, 1e-5
            pipe_barrier  V
            TSQRT         moments, moments
            pipe_barrier  V
            TROWEXPANDDIV band32, band32, moment
            pipe_barrier  V
            TCOLEXPANDMUL band32, band32, weights
            pipe_barrier  V
            TCVT          band16[turn][:height, :HIDDEN], band32
            pipe_barrier  V
            handoff       V, MTE3
            TSTORE        y[start + done, 0], band16[turn][:height, :HIDDEN]
            set_flag      MTE3, MTE2, turn
            turn ^= 1
        ENDFOR
    ENDFOR
    wait_flag MTE3, MTE2, 0
    wait_flag MTE3, MTE2, 1
