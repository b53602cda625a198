; A routine names its register, does not nest, and closes in the block where it opens.
.reg i64 calls
.endroutine ;! syntax
.routine Load ;! syntax
.endroutine
.routine Load, 3 ;! operand
.endroutine now ;! syntax
.routine Load, calls
    .routine Store, calls ;! syntax
    IF calls
.endroutine ;! syntax
    ENDIF
.routine Store, calls ;! syntax
