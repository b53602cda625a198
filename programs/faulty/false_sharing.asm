; Faulty: each block stores the sum of its row, and all those sums lie in one cache line.
;
; No byte has two writers, but a line goes back whole and undoes the other blocks' stores.
; -D FIXED=1 stores past the cache.
; Holds on: 2201 3510
.blocks 4
.const FIXED = 0

.in    x    i32[4, 8]
.out   sums i32[4]
.reg   i32 term, sum

FOR column, 0, 8
    LD term, x[BLOCK_IDX, column]
    sum += term
ENDFOR
.if FIXED
    ST_DEV sums[BLOCK_IDX], sum
.else
    ST     sums[BLOCK_IDX], sum         ;! lost-update
.endif
