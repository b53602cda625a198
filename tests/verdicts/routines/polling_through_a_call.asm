; A loop that only makes call after call is still seen to poll for ever.
; Holds on: 2201
.inout ready i32[16] = 0, signal
.reg i64 calls, seen
WHILE seen == 0
    calls += 1
    .routine GetValue, calls
        LD_DEV seen, ready[0] ;! deadlock
    .endroutine
ENDWHILE
