; S copies the second source, after waiting for V and MTE2.
.in   x f32[4, 8]
.tile a ub f32[4, 8], valid=[4, 5], fill=1
.tile b ub f32[4, 8]
.tile d ub f32[4, 16], valid=[4, 13]
    TLOAD   b, x
    TCONCAT d, a, b
    TLOAD   b, x
