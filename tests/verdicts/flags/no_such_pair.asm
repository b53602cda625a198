; No flag joins M to MTE3.
.arch 2201
    set_flag M, MTE3, 0                 ;! operand
