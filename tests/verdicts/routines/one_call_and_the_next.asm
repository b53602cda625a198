; Two calls race, be they of two routines or of one. Each pair of calls counts once.
; Holds on: 2201
.const FIXED = 0
.out z f32[64]
.tile a ub f32[64], fill=1
.reg i64 calls
FOR i, 0, 3
    calls += 1
    .routine Square, calls
        FOR j, 0, 2
            VMUL a[32 * j:32 * j + 32], a[32 * j:32 * j + 32], a[32 * j:32 * j + 32] ;! race
        ENDFOR
    .endroutine
    .if FIXED
        pipe_barrier ALL
    .endif
ENDFOR
.routine Store, calls
    COPY z[0:32], a[0:32] ;! race
    COPY z[32:64], a[32:64]
.endroutine
