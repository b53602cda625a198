; Faulty: a core polls its own cached copy of a mailbox, which never changes.
;
; Only the first load reaches memory. -D FIXED=1 drops the line before each load.
; Holds on: 2201 3510
.include "cache.inc"
.blocks 2
.const FIXED = 0

.in    message   i32[1]
.out   received  i32[1]
.inout posted    i32[1] = 0, signal
.inout listening i32[1] = 0, signal
.work  slot      i32[1]
.reg   seen, word

IF BLOCK_IDX == 0
    LD           word, message[0]
    WHILE !seen                         ; the receiver speaks first
        read_shared seen, listening[0]
    ENDWHILE
    write_shared slot[0], word
    write_shared posted[0], 1
ELSE
    WHILE !seen
.if FIXED
        flush_line   posted[0]
.endif
        LD           seen, posted[0]    ;! stale-cache
        write_shared listening[0], 1
    ENDWHILE
    read_shared  word, slot[0]
    ST           received[0], word
ENDIF
