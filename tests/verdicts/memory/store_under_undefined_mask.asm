; A lane whose mask is undefined may be written or not, whichever way the mask happens to read.
; Holds on: 3510
.sync auto
.const FIXED = 0
.in x f32[48]
.out z f32[64]
.vreg f32 v
.preg f32 q, every
.tile a ub f32[64]
.tile d ub f32[64]
TEXPANDS d, 0.0
IF FIXED
    TEXPANDS a, 0.0
ENDIF
TLOAD a[0:48], x
VF
    RMASK every, all
    RLOAD v, a[0]
    RCMP q, v, 0.0, every, gt
    RDUP v, 1.0
    RSTORE d[0], v, q
ENDVF
COPY z, d ;! uninit
