; Whole-tile operators: arithmetic, logic and comparisons, in one text that runs on every chip.
;
; See for yourself:        asmvm check operators --arch all
; And where bf16 does not: asmvm check operators --arch all -D T=bf16
.include "handoff.inc"
.const T = f16
.const N = 256                          ; a multiple of 256, so that the bits fill whole blocks

.in    x T[N]
.in    y T[N]
.in    p i16[N]
.in    q i16[N]
.out   numbers  T[4, N]                 ; a row for each operator, in the order below
.out   words    i16[2, N]
.out   verdicts u8[6, N / 8]            ; element k is bit k % 8 of byte k / 8

.tile  a ub T[N]
.tile  b ub T[N]
.tile  u ub i16[N]
.tile  v ub i16[N]
.tile  number ub T[N]
.tile  word   ub i16[N]
.tile  bits   ub u8[N / 8]

; Store a result, and hold pipe V until its tile is free again.
.macro store row, tile
    handoff V, MTE3
    COPY    row, tile
    handoff MTE3, V
.endm

    COPY    a, x
    COPY    b, y
    COPY    u, p
    COPY    v, q
    handoff MTE2, V

    number = a + b
    store   numbers[0, :], number
    number = a - b
    store   numbers[1, :], number
    number = a * b
    store   numbers[2, :], number
    number = a / b
    store   numbers[3, :], number

    word = u & v
    store   words[0, :], word
    word = u | v
    store   words[1, :], word

    bits = a < b
    store   verdicts[0, :], bits
    bits = a <= b
    store   verdicts[1, :], bits
    bits = a == b
    store   verdicts[2, :], bits
    bits = a != b
    store   verdicts[3, :], bits
    bits = a >= b
    store   verdicts[4, :], bits
    bits = a > b
    store   verdicts[5, :], bits
