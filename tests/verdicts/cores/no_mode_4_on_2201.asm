; Nor has it more than 16 ids.
.core cube
    set_cross_flag FIX, 0, mode=4       ;! operand
    set_cross_flag FIX, 16              ;! operand
.core vector
