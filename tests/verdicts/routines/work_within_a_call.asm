; A routine's own races, overlaps, cut counts and flags are not judged.
; Holds on: 2201
.in x f32[128]
.out z f32[64]
.tile src ub f32[128]
.tile tmp ub f32[192]
.tile bits ub u8[32]
.reg i64 calls
COPY src, x
set_flag MTE2, V, 0
wait_flag MTE2, V, 0
FOR i, 0, 600
    calls += 1
    .routine Fold, calls
        VADD tmp[0:128], src, src
        VADD tmp[8:136], tmp[0:128], src
    .endroutine
    .routine Fold, calls
        VADD tmp[0:64], tmp[0:64], tmp[64:128]
    .endroutine
    pipe_barrier V
ENDFOR
.routine Compare, calls
    VCMP bits, src[0:72], src[0:72], mode=lt
    set_flag V, MTE3, 0
    set_flag V, MTE3, 0
    wait_flag V, MTE3, 0
    wait_flag V, MTE3, 0
.endroutine
COPY z, tmp[0:64]
