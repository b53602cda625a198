; A signal buffer never races, but its lines go back whole too.
; Holds on: 2201 3510
.const FIXED = 0
.blocks 2
.inout f i32[32] = 0, signal
IF BLOCK_IDX == 0
    ST_DEV f[0], 1
ELSE
    ST f[FIXED ? 16 : 1], 1             ;! lost-update
ENDIF
