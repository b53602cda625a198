; Pass messages from one core to another through a ring of slots in global memory.
;
; Each side counts its messages in a `signal` buffer, which the other polls. A load that sees a
; count is ordered after all that its writer did before, so the slots need no flags.
.include "cache.inc"
.blocks 2

.const COUNT = 10
.const SLOTS = 4

.in    messages i32[COUNT]
.out   received i32[COUNT]
.inout posted   i32[1] = 0, signal      ; a buffer starts on a cache line, so these two share none
.inout taken    i32[1] = 0, signal
.work  ring     i32[SLOTS, 16]          ; a line for each slot

.reg   seen, message

.macro await counter, least
    WHILE seen < least
        read_shared seen, counter[0]
    ENDWHILE
.endm

FOR n, 0, COUNT
    IF BLOCK_IDX == 0
        await        taken, n + 1 - SLOTS       ; the slot is free
        LD           message, messages[n]
        write_shared ring[n % SLOTS, 0], message
        write_shared posted[0], n + 1
    ELIF BLOCK_IDX == 1
        await        posted, n + 1              ; the slot is full
        read_shared  message, ring[n % SLOTS, 0]
        write_shared taken[0], n + 1
        ST           received[n], message       ; written back when the core ends
    ENDIF
ENDFOR
