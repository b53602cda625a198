; Integer division by zero stops the run.
.const FIXED = 0
.reg share
FOR parts, FIXED, 3
    share = 12 / parts                  ;! operand
ENDFOR
