; A loop that counts its tries and waits ever longer still lets the others run.
; Holds on: 2201 3510
.blocks 2
.inout f i32[32] = 0, signal
.reg   r, tries
IF BLOCK_IDX == 0
    WHILE r == 0
        tries += 1
        FOR i, 0, min(tries, 8)
            NOP
        ENDFOR
        LD_DEV r, f[0]
    ENDWHILE
ELSE
    ST_DEV f[0], 1
ENDIF
