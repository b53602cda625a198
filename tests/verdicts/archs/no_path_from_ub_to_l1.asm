; On 2201 data goes from UB to L1 by way of GM.
; Holds on: 2201
.tile a ub f16[16, 16], fill=3
.tile m l1 f16[16, 16]
    COPY m, a    ;! operand
