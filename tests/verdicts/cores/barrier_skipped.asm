; One block leaves before the barrier.
; Holds on: 2201 3510
.const FIXED = 0
.blocks 4
    IF BLOCK_IDX == 1 && !FIXED
        HALT
    ENDIF
    SYNCALL                             ;! deadlock
