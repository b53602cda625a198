; A core may poll by copying the slot into UB, and then clear it.
; Holds on: 2201 3510
.blocks 2
.inout x i32[32] = 0
.inout f i32[32] = 0, signal
.tile  t ub i32[1, 8]
.tile  one ub i32[1, 8], fill=1
.tile  zero ub i32[1, 8], fill=0
.reg   r
.macro await goal
poll:
    TLOAD t, f[0:8]
    pipe_barrier ALL
    LD r, t[0, 0]
    BNE r, goal, poll
.endm
FOR i, 0, 3
    await BLOCK_IDX
    TSTORE x[0:8], one
    pipe_barrier ALL
    IF BLOCK_IDX == 0
        TSTORE f[0:8], one
    ELSE
        TSTORE f[0:8], zero
    ENDIF
    pipe_barrier ALL
ENDFOR
