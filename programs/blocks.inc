; An event between two blocks, as Ascend C's IBSet and IBWait. `event` is one element of a `signal` buffer that starts
; as 0, and `seen` is a register. Each covers the earlier work of every pipe, but no dirty cache line.

.macro turn_event event, seen, before
    pipe_barrier ALL
    LD_DEV       seen, event
    WHILE seen != before
        LD_DEV   seen, event
    ENDWHILE
    ST_DEV       event, 1 - before
    DSB          ALL
.endm

; Wait until the last set has been taken, and set it.
.macro ib_set event, seen
    turn_event event, seen, 0
.endm

; Wait until it is set, and take it.
.macro ib_wait event, seen
    turn_event event, seen, 1
.endm
