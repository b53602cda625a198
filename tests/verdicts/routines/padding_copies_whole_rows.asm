; The routine copies each row to its declared end before its first barrier.
.const FIXED = 0
.tile a ub f32[4, 32], valid=[4, 8], fill=1
.tile d ub f32[4, 32], pad=zero
    TEXPANDS d[1:4, 16:32], 1   ;! race
.if FIXED
    pipe_barrier V
.endif
    TFILLPAD d, a               ;! race
