; Dispatch of tokens to experts. The scalar unit ranks each token among those of its expert, adds up
; where each expert's rows begin, and sends the rows there one at a time.
.include "handoff.inc"
.const TOKENS = 1024
.const EXPERTS = 32
.const HIDDEN = 64
.const BAND = 16

.in    x       f32[TOKENS, HIDDEN]
.in    choice  i32[1, TOKENS]
.out   y       f32[TOKENS, HIDDEN]
.out   targets i32[TOKENS]

.tile  choices ub i32[1, TOKENS]
.tile  ranks   ub i32[1, TOKENS]
.tile  sizes   ub i32[1, EXPERTS]
.tile  bases   ub i32[1, EXPERTS]
.tile  band    ub f32[BAND, HIDDEN]
.reg   expert, rank, size, base

    TLOAD   choices, choice
    FOR e, 0, EXPERTS
        ST sizes[0, e], 0
    ENDFOR
    handoff MTE2, S
    FOR token, 0, TOKENS
        LD expert, choices[0, token]
        LD rank, sizes[0, expert]
        ST ranks[0, token], rank
        ST sizes[0, expert], rank + 1
    ENDFOR
    FOR e, 0, EXPERTS
        ST bases[0, e], base
        LD size, sizes[0, e]
        base += size
    ENDFOR
    FOR top, 0, TOKENS, BAND
        TLOAD   band, x[top, 0]
        handoff MTE2, MTE3
        FOR i, 0, BAND
            LD     expert, choices[0, top + i]
            LD     base, bases[0, expert]
            LD     rank, ranks[0, top + i]
            ST     targets[top + i], base + rank
            TSTORE y[base + rank, 0], band[i:i + 1, :]
        ENDFOR
        handoff MTE3, MTE2
    ENDFOR
