; The routine must know at compile time that a valid row has an even number of bytes.
.const FIXED = 0
.tile whole ub i8[4, 64], fill=1
.if FIXED
.tile part  ub i8[2, 32], fill=2, dynamic_rows
.else
.tile part  ub i8[2, 32], fill=2, dynamic
.endif
    TINSERT whole, part, 0, 0    ;! operand
