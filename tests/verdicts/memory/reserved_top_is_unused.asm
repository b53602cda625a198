; These routines work in registers.
; Holds on: 3510
.sync auto
.tile a ub f32[8, 64] @ 250 * 1024, fill=1
.tile scale ub f32[8, 1], layout=col, fill=2
.tile bits ub u8[64], fill=1
TROWEXPANDMUL a, a, scale
VSEL a, bits, a, 0.0
