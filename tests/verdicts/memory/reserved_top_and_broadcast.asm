; Without `tmp`, a column is spread in the top of UB.
; Holds on: 2201
.sync auto
.const FIXED = 0
.tile a ub f32[8, 64] @ 0, fill=1
.tile scale ub f32[8, 1] @ 0x1000, layout=col, fill=2
.tile tmp ub f32[8, 8] @ 0x2000
.tile moving ub f32[64]
FOR i, 0, 4
    TASSIGN moving, 184 * 1024 - 256 * (3 - i + FIXED)
    TEXPANDS moving, 1.0
    TROWEXPANDMUL a, a, scale, tmp
    TROWEXPANDMUL a, a, scale ;! clobbered
    TADDS moving, moving, 1
ENDFOR
