; A register instruction needs a VF around it.
.arch 3510
.vreg f32 u, w
.preg f32 p
RMASK p, all                ;! operand
