; Atomic stores do not race with one another, but they do with a plain one.
; Holds on: 2201 3510
.const FIXED = 0
.blocks 2
.inout total f32[8, 32] = 0
.tile a ub f32[8, 32], fill=1
IF FIXED || BLOCK_IDX == 0
    TSTORE total, a, atomic=add         ;! race
ELSE
    TSTORE total, a                     ;! race
ENDIF
