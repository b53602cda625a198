; The filler of COPY_PAD is undefined without `pad`, even over defined bytes.
; Holds on: 2201 3510
.sync auto
.const FIXED = 0
.in x f32[61]
.out z f32[1]
.tile a ub f32[64], fill=0
.tile total ub f32[8]
.if FIXED
    COPY_PAD a, x, right=3, pad=0
.else
    COPY_PAD a, x
.endif
VCADD total, a
COPY_PAD z, total ;! uninit
