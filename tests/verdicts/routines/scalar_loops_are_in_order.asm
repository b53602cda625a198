; A loop of the scalar unit follows an earlier ST, and has read its sources when it ends.
.in   x i32[8, 8]
.tile a ub i32[8, 8], fill=1
.tile b ub i32[8, 8], fill=1
.tile c ub i32[8, 8], fill=1
.tile d ub i32[8, 8]
.tile e ub i32[8, 8]
.tile t ub i32[8, 8]
    ST     c[0, 0], 2
    TSHL   d, a, c
    TLOAD  a, x
    TTRANS e, b, t
    TLOAD  b, x
