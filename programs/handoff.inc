; Whatever pipe `from` was given before this line finishes before pipe `to` starts on what follows it.
.macro handoff from, to
    set_flag  from, to, 0
    wait_flag from, to, 0
.endm
