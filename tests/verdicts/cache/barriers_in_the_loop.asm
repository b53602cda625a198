; A loop that meets other cores makes progress, though its own state repeats.
; Holds on: 2201 3510
.blocks 2
.inout x i32[32] = 0
.reg   r, rounds
WHILE r == 0
    IF BLOCK_IDX == 0
        rounds += 1
        IF rounds == 20
            ST_DEV x[0], 1
            DSB ALL
        ENDIF
    ENDIF
    SYNCALL
    LD_DEV r, x[0]
    SYNCALL
ENDWHILE
