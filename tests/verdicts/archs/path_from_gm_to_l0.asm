; These chips load L0 straight from GM.
; Holds on: 1001 2002 2201 3002 3102 3003 3113
.in   x f16[16, 16]
.tile b l0b f16[16, 16]
    COPY b, x
