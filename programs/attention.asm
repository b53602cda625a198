; Flash attention: o = softmax(q kT / sqrt(D)) v, without ever holding a whole row of scores.
;
; The blocks share out the bands of queries. For each span of keys, the cube core pushes the scores,
; the vector cores push back their weights, and the cube core pushes the weighted values. Each vector
; core keeps a running maximum, sum and output for half of the band.
.include "handoff.inc"
.blocks 2

.const QUERIES = 96                     ; a multiple of BAND
.const KEYS = 192                       ; a multiple of SPAN
.const D = 64
.const SCALE = 0.125                    ; 1 / sqrt(D)
.const BAND = 32
.const HALF = BAND / 2
.const SPAN = 64

.in    q f16[QUERIES, D]
.in    k f16[KEYS, D]
.in    v f16[KEYS, D]
.out   o f32[QUERIES, D]
.view  k_transposed f16[D, KEYS] @ k, strides=[1, D]

.queue scores  c2v f32[BAND, SPAN], slots=2, split=rows
.queue weights v2c f16[BAND, SPAN], slots=2, split=rows
.queue updates c2v f32[BAND, D],    slots=2, split=rows

; A pop is a load on 2201. On 3510 the data is in place already, and the pipe that uses it waits.
.macro pop_for pipe, tile, queue
.if ARCH == 2201
    handoff pipe, MTE2
    TPOP    tile, queue
    handoff MTE2, pipe
.else
    TPOP    tile, queue
.endif
.endm

.core cube
.tile  q_staged l1  f16[BAND, D]
.tile  k_staged l1  f16[D, SPAN], layout=zn
.tile  p_staged l1  f16[BAND, SPAN]
.tile  v_staged l1  f16[SPAN, D]
.tile  q_left   l0a f16[BAND, D]
.tile  p_left   l0a f16[BAND, SPAN]
.tile  k_right  l0b f16[D, SPAN]
.tile  v_right  l0b f16[SPAN, D]
.tile  qk       l0c f32[BAND, SPAN]
.tile  pv       l0c f32[BAND, D]

.macro multiply_into queue, product, left, right
    handoff MTE1, M
    handoff FIX, M
    TMATMUL product, left, right
    handoff M, MTE1
    handoff M, FIX
    TPUSH   queue, product
.endm

    FOR row, BLOCK_IDX * BAND, QUERIES, BLOCK_NUM * BAND
        TLOAD   q_staged, q[row, 0]
        handoff MTE2, MTE1
        TMOV    q_left, q_staged
        FOR key, 0, KEYS, SPAN
            TLOAD   k_staged, k_transposed[0, key]
            TLOAD   v_staged, v[key, 0]
            handoff MTE2, MTE1
            TMOV    k_right, k_staged
            TMOV    v_right, v_staged
            handoff MTE1, MTE2
            multiply_into scores, qk, q_left, k_right

            pop_for MTE1, p_staged, weights
            TMOV    p_left, p_staged
            TFREE   weights
            multiply_into updates, pv, p_left, v_right
        ENDFOR
    ENDFOR

.core vector
.tile  s        ub f32[HALF, SPAN]
.tile  e        ub f32[HALF, SPAN]
.tile  p        ub f16[HALF, SPAN]
.if ARCH == 3510
.tile  p_fractals ub f16[HALF, SPAN], layout=nz
.endif
.tile  scratch  ub f32[HALF, SPAN]
.tile  update   ub f32[HALF, D]
.tile  output   ub f32[HALF, D]
.tile  peak     ub f32[HALF, 1], layout=col     ; the largest score so far
.tile  new_peak ub f32[HALF, 1], layout=col
.tile  decay    ub f32[HALF, 1], layout=col     ; what a new peak does to all that came before
.tile  total    ub f32[HALF, 1], layout=col
.tile  subtotal ub f32[HALF, 1], layout=col

; Elementwise instructions work along rows, so each column has a name as a row too.
.tile  peaks     ub f32[1, HALF] @ peak
.tile  new_peaks ub f32[1, HALF] @ new_peak
.tile  decays    ub f32[1, HALF] @ decay
.tile  totals    ub f32[1, HALF] @ total
.tile  subtotals ub f32[1, HALF] @ subtotal

    FOR band, BLOCK_IDX * BAND, QUERIES, BLOCK_NUM * BAND
        TEXPANDS peaks, -1e30
        TEXPANDS totals, 0
        TEXPANDS output, 0
        FOR span, 0, KEYS, SPAN
            pop_for       V, s, scores
            TMULS         e, s, SCALE
            TFREE         scores
            pipe_barrier  V
            TROWMAX       new_peak, e, scratch
            pipe_barrier  V
            TMAX          new_peaks, new_peaks, peaks
            pipe_barrier  V
            TSUB          decays, peaks, new_peaks
            TROWEXPANDSUB e, e, new_peak
            pipe_barrier  V
            TMOV          peaks, new_peaks
            TEXP          decays, decays
            TEXP          e, e
            pipe_barrier  V

            handoff       MTE3, V
            TCVT          p, e
.if ARCH == 3510                        ; the push copies bytes into L1, so they must be in its layout
            TMOV          p_fractals, p
            handoff       V, MTE3
            TPUSH         weights, p_fractals
.else
            handoff       V, MTE3
            TPUSH         weights, p
.endif

            TROWSUM       subtotal, e, scratch
            TMUL          totals, totals, decays
            pipe_barrier  V
            TADD          totals, totals, subtotals
            TROWEXPANDMUL output, output, decay
            pipe_barrier  V
            pop_for       V, update, updates
            TADD          output, output, update
            TFREE         updates
            pipe_barrier  V
        ENDFOR
        TROWEXPANDDIV output, output, total
        handoff       V, MTE3
        TSTORE        o[band + SUBBLOCK_IDX * HALF, 0], output
        handoff       MTE3, V
    ENDFOR
