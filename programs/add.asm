; Add two matrices with double buffering, so that loading, adding and storing overlap.
;
; Each tile has two slots, and the slot's number is also the event id that guards it. Flags run
; forwards to say "this is full" and backwards to say "this is free again".
.const T = f32
.const ROWS = 1000                      ; any number: the last band may be short
.const COLS = 64
.const BAND = 64                        ; rows in a tile

.in    x T[ROWS, COLS]
.in    y T[ROWS, COLS]
.out   z T[ROWS, COLS]

.tile  left  ub T[BAND, COLS], slots=2
.tile  right ub T[BAND, COLS], slots=2
.tile  sum   ub T[BAND, COLS], slots=2
.reg   slot

; Both slots start free.
FOR id, 0, 2
    set_flag  V, MTE2, id
    set_flag  MTE3, V, id
ENDFOR

FOR row, 0, ROWS, BAND
    IF ROWS - row < BAND
        ; Work that is already issued keeps the shape that it was issued with.
        TSETVALID left[slot], ROWS - row, COLS
        TSETVALID right[slot], ROWS - row, COLS
        TSETVALID sum[slot], ROWS - row, COLS
    ENDIF

    wait_flag V, MTE2, slot             ; the add of two trips ago has read this slot
    TLOAD     left[slot], x[row, 0]
    TLOAD     right[slot], y[row, 0]
    set_flag  MTE2, V, slot

    wait_flag MTE2, V, slot             ; the inputs have arrived
    wait_flag MTE3, V, slot             ; the sum of two trips ago has left
    TADD      sum[slot], left[slot], right[slot]
    set_flag  V, MTE2, slot
    set_flag  V, MTE3, slot

    wait_flag V, MTE3, slot             ; the sum is ready
    TSTORE    z[row, 0], sum[slot]
    set_flag  MTE3, V, slot

    slot = 1 - slot
ENDFOR

; A flag that is left up would satisfy a wait in the next kernel.
FOR id, 0, 2
    wait_flag V, MTE2, id
    wait_flag MTE3, V, id
ENDFOR
