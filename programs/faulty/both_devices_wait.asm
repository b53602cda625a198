; Faulty: each device waits for the other's signal before it sends its own.
;
; -D FIXED=1 sends first.
; Holds on: 2201 3510
.devices 2
.const FIXED = 0

.inout arrived i32[1] = 0
.view  theirs  i32[1] @ arrived, device=(DEVICE_IDX + 1) % DEVICE_NUM

.if FIXED
TNOTIFY theirs, 1
TWAIT   arrived, 1
.else
TWAIT   arrived, 1      ;! deadlock
TNOTIFY theirs, 1
.endif
