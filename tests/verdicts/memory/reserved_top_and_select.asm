; Only modes 1 and 2 of VSEL work in the top of UB.
; Holds on: 2201 2002
.sync auto
.const FIXED = 0
.tile a ub f32[128], fill=1
.tile bits ub u8[32], fill=1
.tile high ub f32[64] @ sizeof(ub) - 8192 - 224 - 32 * FIXED
VDUP high, 1.0
VSEL a, bits, a, a, mode=0
VABS high, high
VSEL a, bits, a, 0.0 ;! clobbered
VABS high, high
VSEL a, bits, a, a, mode=2 ;! clobbered
VABS high, high
