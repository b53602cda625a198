; Multiply two f16 matrices on the cube unit: four pipes, and four memories in fractal layouts.
;
;     GM --MTE2--> L1 --MTE1--> L0A, L0B --M--> L0C --FIX--> GM
;
; Each arrow needs a flag forwards, before its data is used, and one backwards, before the
; memory is filled again. The instructions convert between the layouts as they move the data.
.include "handoff.inc"

.const M = 256                          ; each size is a multiple of its tile's
.const K = 256
.const N = 256
.const TILE_M = 128
.const TILE_K = 64
.const TILE_N = 128

.in    a f16[M, K]
.in    b f16[K, N]
.out   c f32[M, N]

.tile  a_staged l1  f16[TILE_M, TILE_K]
.tile  b_staged l1  f16[TILE_K, TILE_N]
.tile  left     l0a f16[TILE_M, TILE_K]
.tile  right    l0b f16[TILE_K, TILE_N]
.tile  product  l0c f32[TILE_M, TILE_N]

FOR row, 0, M, TILE_M
    FOR column, 0, N, TILE_N
        FOR depth, 0, K, TILE_K
            TLOAD   a_staged, a[row, depth]
            TLOAD   b_staged, b[depth, column]
            handoff MTE2, MTE1

            TMOV    left, a_staged
            TMOV    right, b_staged
            handoff MTE1, MTE2          ; L1 is free: the next loads overlap this product
            handoff MTE1, M

            IF depth == 0
                TMATMUL     product, left, right
            ELSE
                TMATMUL_ACC product, product, left, right
            ENDIF
            handoff M, MTE1             ; L0A and L0B are free
        ENDFOR

        handoff M, FIX
        TSTORE  c[row, column], product
        handoff FIX, M                  ; L0C is free
    ENDFOR
ENDFOR
