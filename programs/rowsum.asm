; Sum each row of a matrix: three pipes, and the two flags that join them.
;
; In half precision:  -D T=f16 -D ROWS=16 -D COLS=256
; No chip sums bf16:  -D T=bf16 -D ROWS=16 -D COLS=256 --arch cpu
.const T = f32
.const ROWS = 64
.const COLS = 64

.in    src  T[ROWS, COLS]
.out   dst  T[ROWS, COLS]               ; the sums, in column 0

.tile  data ub T[ROWS, COLS]
.tile  tmp  ub T[ROWS, COLS]            ; scratch for the reduction
.tile  sums ub T[ROWS, COLS], fill=0    ; TROWSUM leaves the other columns alone

    TASSIGN   data, 0x0                 ; a tile is only a name for bytes of UB
    TASSIGN   tmp, 0x4000
    TASSIGN   sums, 0x8000

    TLOAD     data, src                 ; runs on pipe MTE2
    set_flag  MTE2, V, 0                ; goes up once the load has finished
    wait_flag MTE2, V, 0                ; holds pipe V until then
    TROWSUM   sums, data, tmp           ; runs on pipe V
    set_flag  V, MTE3, 0
    wait_flag V, MTE3, 0
    TSTORE    dst, sums                 ; runs on pipe MTE3
