; With no sections there is no core of the other kind.
; Holds on: 2201 3510
    set_cross_flag MTE3, 0              ;! operand
