; Operands that overlap as the caller gave them are the caller's fault.
; Holds on: 2201
.const FIXED = 0
.tile a ub f32[192] @ 0
.tile b ub f32[64] @ 4096
.tile tmp ub f32[64] @ 4096 + 256 * FIXED
.reg i64 calls
VDUP a, 1
VDUP b, 2
pipe_barrier V
.routine Add, calls
    VADD a[8 - 8 * FIXED:136 - 8 * FIXED], a[0:128], a[0:128] ;! alias
.endroutine
.routine Cube, calls
    VMUL tmp, b, b
    VMUL tmp, tmp, b ;! clobbered
.endroutine
