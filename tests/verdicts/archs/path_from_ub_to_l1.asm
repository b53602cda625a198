; A chip with one kind of core copies from UB to L1.
; Holds on: 1001 2002 3002 3102 5102 3003 3113
.tile a ub f16[16, 16], fill=3
.tile m l1 f16[16, 16]
    COPY m, a
