; Reuse is no fault, nor is reading bytes that another name wrote.
; Holds on: 2201 3510
.sync auto
.blocks 2
.out z f32[2, 3, 8]
.tile a ub f32[8, 1] @ 0, layout=col
.tile b ub f32[1, 8] @ 0
.tile lying ub f32[1, 8] @ 0
FOR i, 0, 3
    TEXPANDS a, 1.0
    TADDS b, lying, 1.0
    TSTORE z[BLOCK_IDX, i, 0], b
ENDFOR
