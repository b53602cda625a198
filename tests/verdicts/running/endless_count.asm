; A loop whose state never repeats is no deadlock. The runner's even limit on steps ends it at its top.
.reg count
again:
    count += 1                          ;! step-limit
    JMP again
