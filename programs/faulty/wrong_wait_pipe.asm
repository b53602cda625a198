; Faulty: the vector cores wait for a product on V, but it is MTE2 that fetches it.
;
; That works on 2201, where a cross-core wait holds up the whole core. On 3510 it holds up only
; the pipe that it names. -D FIXED=1 names MTE2.
.arch 3510
.include "handoff.inc"
.const FIXED = 0

.in    a f16[32, 32]
.in    b f16[32, 32]
.out   y f32[32, 32]
.work  staging f32[32, 32]

.core cube
.tile  a_staged l1  f16[32, 32]
.tile  b_staged l1  f16[32, 32]
.tile  left     l0a f16[32, 32]
.tile  right    l0b f16[32, 32]
.tile  product  l0c f32[32, 32]

    TLOAD   a_staged, a
    TLOAD   b_staged, b
    handoff MTE2, MTE1
    TMOV    left, a_staged
    TMOV    right, b_staged
    handoff MTE1, M
    TMATMUL product, left, right
    handoff M, FIX
    TSTORE  staging, product                        ;! race
    set_cross_flag FIX, 0

.core vector
.tile  part ub f32[16, 32]

.if FIXED
    wait_cross_flag MTE2, 0
.else
    wait_cross_flag V, 0
.endif
    TLOAD   part, staging[SUBBLOCK_IDX * 16, 0]     ;! race
    handoff MTE2, V
    TRELU   part, part
    handoff V, MTE3
    TSTORE  y[SUBBLOCK_IDX * 16, 0], part
