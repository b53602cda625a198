; One element is copied on S, between flags from and to V, so its neighbours on V need no barrier.
; Holds on: 2201
.tile a ub f32[8, 8], fill=1
.tile b ub f32[8, 8]
.tile c ub f32[1, 8], valid=[1, 1]
TADD b, a, a
TEXTRACT c, b, 0, 0
TADD b, a, a
