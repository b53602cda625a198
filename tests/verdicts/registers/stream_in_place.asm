; The flush writes bytes that came from the load, so it follows that load.
.arch 3510
.const FIXED = 0
.vreg f32 u, w
.preg f32 p
.tile t ub f32[64], fill=1
VF
    RLOAD   u, t[0]
    RSTOREU t[1], u, 10     ;! truncated
.if FIXED
    RSTOREU_FLUSH
.endif
ENDVF
