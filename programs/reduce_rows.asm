; Sum, maximum or minimum of each row in vector registers, in the order of 3510's library routine.
;
; A long row is folded onto a power of two, halved down to one vector, and reduced across its lanes.
; Keeping the source changes where the row's last elements are folded, and so a sum's last bits.
.arch 3510
.include "handoff.inc"
.include "reduce.inc"

.const OP = SUM                         ; or MAX, or MIN
.const T = f32
.const KEEP = 1                         ; 0 lets the work overwrite `source`
.const ROWS = 4
.const COLS = 2000                      ; whole blocks of 32 bytes
.const LANES = VL / sizeof(T)
.const BLOCK = 32 / sizeof(T)
reduction_type WIDE, T

.in    x T[ROWS, COLS]
.out   z T[ROWS]

; A load takes a whole vector, however few of its lanes are wanted.
.tile  source  ub T[align_up(ROWS * COLS, BLOCK) + LANES]
.tile  results ub T[align_up(ROWS, BLOCK)]
.if KEEP && COLS > LANES
.tile  scratch ub T[align_up(COLS, LANES)]
.endif

.vreg  T v, other
.preg  T live
.reg   u32 left, main, tail, whole

; Reduce `count` elements, a vector's worth at most, into lane 0 of `v`.
.macro reduce_vector op, kind, data, at, count
    left = count
    RMASK_UPDATE  live, left
    RLOAD         v, data[at]
.if WIDE == T
    RREDUCE       v, v, live, kind
.else
    RLOAD         other, data[at], dist=brc     ; repeating an element changes no maximum or minimum
    RSEL          v, v, other, live
    widening_fold op, kind, T, v, v
.endif
.endm

.macro reduce_blocks op, kind, at
    left = BLOCK
    RMASK_UPDATE  live, left
    RLOAD         v, source[at]
    FOR i, BLOCK, COLS, BLOCK
        RLOAD     other, source[at + i]
        op        v, v, other, live
    ENDFOR
    RREDUCE_BLOCK v, v, live, kind
.endm

.macro reduce_in_place op, kind, at
    fold_tail     op, T, source, at, source, at, source, at + main, tail
    mem_bar       VEC_STORE, VEC_LOAD
    halve_items   op, T, source, at, main / LANES, LANES, true
    reduce_vector op, kind, source, at, LANES
.endm

.macro reduce_in_scratch op, kind, at
    whole = tail - tail % LANES
    fold_tail     op, T, scratch, 0, source, at, source, at + main, whole
    copy_out      T, scratch, whole, source, at + whole, main - whole
    mem_bar       VEC_STORE, VEC_LOAD
    fold_tail     op, T, scratch, 0, scratch, 0, source, at + main + whole, tail - whole
    mem_bar       VEC_STORE, VEC_LOAD
    halve_items   op, T, scratch, 0, main / LANES, LANES, true
    reduce_vector op, kind, scratch, 0, LANES
.endm

.macro reduce_rows op, kind
VF
    FOR row, 0, ROWS
    .if COLS < LANES / 2 && WIDE == T && sizeof(T) < 8
        reduce_blocks     op, kind, row * COLS
    .elif COLS <= LANES
        reduce_vector     op, kind, source, row * COLS, COLS
    .elif KEEP
        reduce_in_scratch op, kind, row * COLS
    .else
        reduce_in_place   op, kind, row * COLS
    .endif
        RSTORE  results[row], v, dist=first_element
        mem_bar VEC_LOAD, VEC_STORE             ; the next row overwrites what this one has read
    ENDFOR
ENDVF
.endm

    ASSERT COLS % BLOCK == 0, "a row must be whole blocks of 32 bytes: pad it"
    ASSERT COLS < 65536, "a row must have fewer than 65536 elements: split it"
    main_r main, COLS, true, LANES
    IF KEEP && main == COLS
        main /= 2                               ; a fold fills the scratch as cheaply as a copy
    ENDIF
    tail = COLS - main

    COPY           source[0], x
    handoff        MTE2, V
    with_operation OP, T, reduce_rows
    handoff        V, MTE3
    COPY_PAD       z, results, count=ROWS
