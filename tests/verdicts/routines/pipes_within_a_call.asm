; A routine may hand data from pipe to pipe with no flag.
; Holds on: 2201
.in x f32[64]
.out z f32[64]
.tile a ub f32[64]
.reg i64 calls
.reg f32 first
.routine Shift, calls
    COPY a, x
    VADDS a, a, 1
    VMULS a, a, 2
    LD first, a[0]
    ST a[1], first
    COPY z, a
.endroutine
