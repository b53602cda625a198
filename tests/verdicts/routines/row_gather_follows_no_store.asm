; S reads the indices, so they need no flag. MTE2 copies the rows, and does not wait for an ST.
.const FIXED = 0
.in   x f32[4, 8]
.tile i ub i32[1, 8], valid=[1, 2], fill=0
.tile d ub f32[2, 8]
    ST      d[0, 0], 2          ;! race
.if FIXED
    pipe_barrier ALL
.endif
    ST      i[0, 1], 3
    MGATHER d, x, i             ;! race
