; Faulty: the signal of a mailbox may overtake its message.
;
; DCCI only starts the write-back. -D FIXED=1 waits for it.
; Holds on: 2201 3510
.include "cache.inc"
.blocks 2
.const FIXED = 0

.in    message  i32[1]
.out   received i32[1]
.inout posted   i32[1] = 0, signal
.work  slot     i32[1]
.reg   seen, word

IF BLOCK_IDX == 0
    LD           word, message[0]
    ST           slot[0], word          ;! missing-dsb
    DCCI         slot[0]
.if FIXED
    DSB          ALL
.endif
    ST_DEV       posted[0], 1
ELSE
    WHILE !seen
        read_shared seen, posted[0]
    ENDWHILE
    read_shared  word, slot[0]
    ST           received[0], word
ENDIF
