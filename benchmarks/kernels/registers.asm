; Softmax in vector registers, in place. A row ends partway through its last vector.
.arch 3510
.include "handoff.inc"
.const ROWS = 240
.const COLS = 330
.const BAND = 12
.const LANES = VL / 4

.in    x    f32[ROWS, COLS]
.out   y    f32[ROWS, COLS]
.tile  band ub f32[BAND, align_up(COLS, LANES)], valid=[BAND, COLS]
.vreg  f32 item, largest, total
.preg  f32 full, tail
.reg   u32 remaining

; Loads each vector of a row into `item`, with `tail` on for the lanes that belong to the row.
.macro over_row row, body
    remaining = COLS
    FOR column, 0, COLS, LANES
        RLOAD        item, band[row, column]
        RMASK_UPDATE tail, remaining
        body         row, column
    ENDFOR
.endm

.macro compare row, column
    RMAX largest, largest, item, tail, merge=merging
.endm

.macro exponentiate row, column
    RSUB   item, item, largest, tail
    REXP   item, item, tail
    RSTORE band[row, column], item, tail
    RADD   total, total, item, tail, merge=merging
.endm

.macro normalise row, column
    RDIV   item, item, total, tail
    RSTORE band[row, column], item, tail
.endm

.macro fold_and_spread register, operation
    RREDUCE register, register, full, operation
    RDUP    register, register
.endm

FOR top, 0, ROWS, BAND
    TLOAD   band, x[top, 0]
    handoff MTE2, V
    VF
        RMASK full, all
        FOR i, 0, BAND
            RDUP            largest, -inf
            RDUP            total, 0
            over_row        i, compare
            fold_and_spread largest, max
            over_row        i, exponentiate
            fold_and_spread total, sum
            mem_bar         VEC_STORE, VEC_LOAD
            over_row        i, normalise
        ENDFOR
    ENDVF
    handoff V, MTE3
    TSTORE  y[top, 0], band
    handoff MTE3, MTE2
ENDFOR
