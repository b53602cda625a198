; On 2201 a vector instruction may overwrite what the one ahead of it has yet to read.
.arch 2201
.const FIXED = 0
.tile a ub f32[8, 32], fill=1
.tile b ub f32[8, 32]
    TABS b, a                           ;! race
.if FIXED
    pipe_barrier V
.endif
    TEXPANDS a, 0.0                     ;! race
