; The 25th block cannot start until one of the first 24 ends.
.const FIXED = 0
.blocks 25 - FIXED
    SYNCALL                             ;! deadlock
.core cube
.core vector
