; Faulty: a message is announced while it is still in the cache of its sender.
;
; No other core sees that cache. -D FIXED=1 writes the line back first.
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
    ST           slot[0], word          ;! stale-cache
.if FIXED
    flush_line   slot[0]
.endif
    write_shared posted[0], 1
ELSE
    WHILE !seen
        read_shared seen, posted[0]
    ENDWHILE
    LD_DEV       word, slot[0]          ;! stale-cache
    ST           received[0], word
ENDIF
