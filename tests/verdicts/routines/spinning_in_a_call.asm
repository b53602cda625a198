; A routine that looks for a free buffer for ever is stopped. One that only takes long is not.
.const FIXED = 0
.reg i64 calls, slot, tries
.routine Allocate, calls
    WHILE tries < 3000
        slot = (slot + 1) % 4
        ASSERT slot < 4
        tries += FIXED
    ENDWHILE ;! deadlock
.endroutine
