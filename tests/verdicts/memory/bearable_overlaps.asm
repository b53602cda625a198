; What real kernels do in place.
; Holds on: 2201 3510
.sync auto
.tile a ub f32[8, 64], fill=1
.tile narrow ub f16[8, 64] @ a
.tile whole ub i32[8, 64] @ a
.tile part ub f32[4, 32] @ a + 256
TCOLSUM a[0:1, :], a
TEXTRACT part, a, 0, 32
TADD a[:, 0:32], a[:, 32:64], a[:, 0:32]
VADD a[0, 0], a[1, 0], a[0, 0], mask=64, repeat=7, rep=[0, 8, 0]
TCVT whole, a
TCVT a, whole
TCVT narrow, a
