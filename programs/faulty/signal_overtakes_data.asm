; Faulty: a device announces a message while its copy is still under way.
;
; TNOTIFY runs on the scalar unit, which does not wait for TPUT. -D FIXED=1 puts a barrier between them.
; Holds on: 2201 3510
.devices 2
.const FIXED = 0

.in    message  i32[1, 64]
.inout received i32[1, 64] = 0
.inout posted   i32[1] = 0
.work  slot     i32[1, 64]
.view  their_slot   i32[1, 64] @ slot,   device=1
.view  their_posted i32[1]     @ posted, device=1
.tile  staging ub i32[1, 64]

IF DEVICE_IDX == 0
    TPUT    their_slot, message, staging    ;! race
.if FIXED
    pipe_barrier ALL
.endif
    TNOTIFY their_posted, 1
ELIF DEVICE_IDX == 1
    TWAIT   posted, 1
    TGET    received, slot, staging         ;! race
ENDIF
