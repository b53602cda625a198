; Scalar access to global memory that other cores share. `place` is one element, such as x[i].
; None of these orders anything between cores: that still takes a flag or a `signal` buffer.

; Write the line back if it is dirty, drop it, and wait until memory has it.
; So it serves both to publish a store and to see someone else's.
.macro flush_line place
    BARRIER
    NOP
    DCCI place
.if has(DSB)
    DSB  ALL
.endif
.endm

; Load what memory holds now.
.macro read_shared register, place
.if ARCH == 3510
    LD_DEV     register, place
.else
    flush_line place
    LD         register, place
.endif
.endm

; Store, and wait until memory has it. Except on 3510 the whole 64-byte line goes back, so no other
; core may write that line meanwhile. On 3510, flush any plain ST to the line first.
.macro write_shared place, value
.if ARCH == 3510
    ST_DEV     place, value
    DSB        ALL
.else
    DCCI       place                    ; an old copy would bring back the neighbours' old values
    ST         place, value
    flush_line place
.endif
.endm
