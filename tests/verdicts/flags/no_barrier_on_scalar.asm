; The scalar unit keeps its own order, and a barrier on it is refused.
; Holds on: 2201 3510
    pipe_barrier S                      ;! operand
