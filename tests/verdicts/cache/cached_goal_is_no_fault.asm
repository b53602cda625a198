; The cached word is up to date; the fault is that nobody rings.
; Holds on: 2201 3510
.inout goal i32[1] = 1
.inout f i32[32] = 0, signal
.reg   r, wanted
poll:
    LD wanted, goal[0]
    LD_DEV r, f[0]                      ;! deadlock
    BLT r, wanted, poll
