; Pass messages from one device to another through a ring of slots in the receiver's memory.
;
; Each side counts its messages in the other's memory, so both wait on memory of their own. The data goes
; by copy, and its length through the scalar cache, which both sides must flush.
.include "cache.inc"
.devices 2

.const COUNT = 6
.const SLOTS = 2
.const WORDS = 64

.in    messages i32[COUNT, WORDS]
.in    lengths  i32[COUNT]              ; how many words of each are sent
.inout received i32[COUNT, WORDS] = 0
.inout posted   i32[1] = 0
.inout taken    i32[1] = 0
.work  ring     i32[SLOTS, WORDS]
.work  headers  i32[SLOTS, 16]          ; a cache line for each slot

.view  their_ring    i32[SLOTS, WORDS] @ ring,    device=1
.view  their_headers i32[SLOTS, 16]    @ headers, device=1
.view  their_posted  i32[1]            @ posted,  device=1
.view  their_taken   i32[1]            @ taken,   device=0

.tile  staging ub i32[1, WORDS]
.reg   slot, length

FOR n, 0, COUNT
    slot = n % SLOTS
    IF DEVICE_IDX == 0
        TWAIT        taken, n + 1 - SLOTS, cmp=ge       ; the slot is free
        LD           length, lengths[n]
        length = min(max(length, 1), WORDS)
        write_shared their_headers[slot, 0], length
        TSETVALID    staging, 1, length
        TPUT         their_ring[slot, :length], messages[n, :length], staging
        pipe_barrier ALL                                ; or the signal overtakes the data
        TNOTIFY      their_posted, 1, op=add
    ELIF DEVICE_IDX == 1
        TWAIT        posted, n + 1, cmp=ge              ; the slot is full
        read_shared  length, headers[slot, 0]
        TSETVALID    staging, 1, length
        TGET         received[n, :length], ring[slot, :length], staging
        TNOTIFY      their_taken, 1, op=add             ; TGET has waited for its load
    ENDIF
ENDFOR
