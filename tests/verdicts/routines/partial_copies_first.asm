; The wider source is copied, and a barrier runs, before the narrower one is read.
.tile a ub f32[8, 16], fill=1
.tile b ub f32[8, 16], valid=[8, 8]
.tile d ub f32[8, 16]
    TEXPANDS b, 2
    TPARTADD d, a, b
