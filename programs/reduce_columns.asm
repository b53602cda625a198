; Sum, maximum or minimum of each column in vector registers, in the order of 3510's library routine.
;
; The last rows are folded onto the first, which leaves a power of two; those are halved down to one.
.arch 3510
.include "handoff.inc"
.include "reduce.inc"

.const OP = SUM                         ; or MAX, or MIN
.const T = f32
.const KEEP = 1                         ; 0 lets the work overwrite `source`
.const ROWS = 100
.const COLS = 64                        ; whole blocks of 32 bytes
.const LANES = VL / sizeof(T)
.const BLOCK = 32 / sizeof(T)
.const IS_GROUPED = LANES / 2 < COLS && COLS <= LANES

.in    x T[ROWS, COLS]
.out   z T[COLS]

; A load takes a whole vector, however few of its lanes are wanted.
.tile  source ub T[align_up(ROWS * COLS, BLOCK) + LANES]
.if KEEP
.const WORK_ROWS = 1 << (63 - clz((ROWS - 1) | 1))      ; the last power of two below ROWS
.tile  scratch ub T[align_up(WORK_ROWS * COLS, BLOCK) + LANES]
.endif

.reg   u32 main, tail

.macro reduce_in work, op
VF
    fold_tail   op, T, work, 0, source, 0, source, main * COLS, tail * COLS
.if KEEP
    copy_out    T, work, tail * COLS, source, tail * COLS, (main - tail) * COLS
.endif
    mem_bar     VEC_STORE, VEC_LOAD
    halve_items op, T, work, 0, main, COLS, IS_GROUPED
ENDVF
    handoff     V, MTE3
    COPY        z, work[0]
.endm

.macro reduce_columns op, kind
.if KEEP
    reduce_in scratch, op
.else
    reduce_in source, op
.endif
.endm

    ASSERT COLS % BLOCK == 0, "a row must be whole blocks of 32 bytes: pad it"
    main_r main, ROWS, false, LANES
    IF KEEP && main == ROWS && ROWS > 1
        main /= 2                       ; a fold fills the scratch as cheaply as a copy
    ENDIF
    tail = ROWS - main

    COPY           source[0], x
    handoff        MTE2, V
    with_operation OP, T, reduce_columns
