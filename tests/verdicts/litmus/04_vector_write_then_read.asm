; On 2201 the vector pipe does not wait for its own results.
.arch 2201
.const FIXED = 0
.tile a ub f32[8, 32]
.tile b ub f32[8, 32]
    TEXPANDS a, -1.0                    ;! race
.if FIXED
    pipe_barrier V
.endif
    TABS b, a                           ;! race
