; Each freed buffer keeps an event id, and there are eight.
.const FIXED = 0
.queue q ub f32[64], slots=9 - FIXED, from=MTE2, to=V
.tile a ub f32[64]
    FOR i, 0, 9
        ALLOC a, q
        FREE q, a           ;! queue
    ENDFOR
