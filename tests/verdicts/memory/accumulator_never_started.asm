; The first product must not accumulate.
; Holds on: 2201 3510
.sync auto
.const FIXED = 0
.out z f32[16, 16]
.tile a l0a f16[16, 16], fill=1
.tile b l0b f16[16, 16], fill=1
.tile c l0c f32[16, 16]
FOR k, 0, 3
    IF FIXED && k == 0
        TMATMUL c, a, b
    ELSE
        TMATMUL_ACC c, a, b
    ENDIF
ENDFOR
TSTORE z, c ;! uninit
