; The cube core waits for both halves.
; Holds on: 2201 3510
.const FIXED = 0
.sync auto
.queue q v2c f16[16, 16], split=rows
.core cube
.tile whole l1 f16[16, 16]
    TPOP  whole, q  ;! deadlock
    TFREE q
.core vector
.tile part ub f16[8, 16]
    TEXPANDS part, 1
    IF SUBBLOCK_IDX == 0 || FIXED
        TPUSH q, part
    ENDIF
