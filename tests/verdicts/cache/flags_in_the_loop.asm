; A loop that answers another core makes progress, though its own state repeats.
; Holds on: 2201 3510
.inout f i32[32] = 0, signal
.reg   r
.core cube
FOR i, 0, 20
    set_cross_flag FIX, 0
    wait_cross_flag S, 1
ENDFOR
    ST_DEV f[0], 1
    DSB ALL
    set_cross_flag FIX, 0
    wait_cross_flag S, 1
.core vector
WHILE r == 0
    wait_cross_flag S, 0
    LD_DEV r, f[0]
    set_cross_flag MTE3, 1
ENDWHILE
