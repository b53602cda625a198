; A plain barrier waits for the cube cores too.
; Holds on: 2201 3510
.const FIXED = 0
.blocks 2
.core cube
.core vector
.if FIXED
    SYNCALL cores=alike
.else
    SYNCALL                             ;! deadlock
.endif
