; A tile may lie in the top of UB if it holds nothing while a routine works there.
; Holds on: 2201
.sync auto
.tile a ub f32[8, 64] @ 0, fill=1
.tile scale ub f32[8, 1] @ 0x1000, layout=col, fill=2
.tile high ub f32[8, 64] @ 184 * 1024
FOR i, 0, 3
    TEXPANDS high, 1.0
    TADD a, a, high
    TROWEXPANDMUL a, a, scale
ENDFOR
