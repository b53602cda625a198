; Parts for reductions in vector registers, which combine in the order of 3510's library routines.
;
; `op` is RADD, RMAX or RMIN, `kind` is the matching sum, max or min, and `T` is the element type.
; A place in UB takes two arguments: a tile of one row, and an element's index on a 32-byte boundary.

; ---- Scalars. Each sets the register `result`.

; The largest power of two that is not above the u32 `n`; 0 for 0, and from 2^31 up.
.macro main_block result, n
    result = i32(n) > 0 ? 1 << (63 - clz(u32(n))) : 0
.endm

; How many of `n` items the others are folded onto: that power of two, kept within 1 to 32768.
; A row that is shorter than a vector of `lanes` is taken whole.
.macro main_r result, n, is_row, lanes
    result = is_row && n < lanes ? u32(n) : 1 << min(63 - clz(n | 1), 15)
.endm

; How often the low 16 bits of `n` can be halved before 1 is left.
.macro fold_count result, n
    result = 63 - clz(u16(n) | 1)
.endm

; ---- Choices at assembly.

; Declare `name` as the type that RREDUCE takes in place of `T`.
.macro reduction_type name, T
.if T == bf16
    .const name = f32
.elif T == i8 || T == u8
    .const name = f16
.else
    .const name = T
.endif
.endm

; Declare `name` as the unsigned type of 2 or 4 bytes; u8 for any other size.
.macro unsigned_type name, bytes
.if bytes == 4
    .const name = u32
.elif bytes == 2
    .const name = u16
.else
    .const name = u8
.endif
.endm

.const SUM = 0
.const MAX = 1
.const MIN = 2

; Call the macro `body` with the `op` and `kind` of `choice`, which is one of those three.
.macro with_operation choice, T, body
.if choice == MAX
    body RMAX, max
.elif choice == MIN
    body RMIN, min
.elif choice != SUM
    ASSERT 0, "the operation must be SUM, MAX or MIN"
.elif sizeof(T) < 4
    ASSERT 0, "a sum needs a type of at least 32 bits, such as f32 or i32"
.else
    body RADD, sum
.endif
.endm

; ---- Register code. Call these between VF and ENDVF.

; Reduce all lanes of `v`, which is bf16, i8 or u8, into lane 0 of `result`.
.macro widening_fold op, kind, T, result, v
    reduction_type WIDE, T
    .vreg T    zeros, low, high
    .vreg WIDE wide
    .preg T    every
    RMASK   every, all
    RDUP    zeros, 0, every
    RINTLV  low, high, v, zeros         ; a widening cast reads only every other lane
    op      low, low, high, every
    RCAST   wide, low, every, layout=zero
    RREDUCE wide, wide, every, kind
    RCAST   result, wide, every, layout=zero, round=rint, sat=off
.endm

; Copy `count` elements as bytes. What lies behind them in `dst` stays as it was.
.macro copy_out T, dst, dst_at, src, src_at, count
    .vreg u8  bytes
    .preg u8  live
    .reg  u32 left
    left = count * sizeof(T)
    FOR i, 0, count, VL / sizeof(T)
        RMASK_UPDATE live, left
        RLOAD        bytes, src[src_at + i]
        RSTORE       dst[dst_at + i], bytes, live
    ENDFOR
.endm

; dst[i] = op(main[i], tail[i]) for `count` elements, each counted from its own place.
.macro fold_tail op, T, dst, dst_at, main, main_at, tail, tail_at, count
    .vreg T   a, b
    .preg T   live
    .reg  u32 left
    left = count
    FOR i, 0, count, VL / sizeof(T)
        RMASK_UPDATE live, left
        RLOAD        a, main[main_at + i]
        RLOAD        b, tail[tail_at + i]
        op           a, a, b, live
        RSTORE       dst[dst_at + i], a, live
    ENDFOR
.endm

; Combine `COUNT` vectors that lie `step` apart: the second half onto the first, until one is left.
; The last of those steps joins what came of the even vectors with what came of the odd ones.
.macro load_halved op, T, result, data, at, step, COUNT, live
.if COUNT == 1
    RLOAD result, data[at]
.else
    .vreg T odd
    load_halved op, T, result, data, at, 2 * step, COUNT / 2, live
    load_halved op, T, odd, data, at + step, 2 * step, COUNT / 2, live
    op    result, result, odd, live
.endif
.endm

; One pass of halve_items: make one item of every `FAN`, and divide the register `items` to match.
.macro halving_pass op, T, data, at, items, width, is_grouped, FAN
    .vreg T   v
    .preg T   live
    .reg  u32 left, first, step
    items /= FAN
    step = is_grouped ? width : items * width
    FOR item, 0, items
        first = at + item * (is_grouped ? FAN * width : width)
        left = width
        FOR lane, 0, width, VL / sizeof(T)
            RMASK_UPDATE live, left
            load_halved  op, T, v, data, first + lane, step, FAN, live
            RSTORE       data[at + item * width + lane], v, live
        ENDFOR
    ENDFOR
    mem_bar VEC_STORE, VEC_LOAD
.endm

; Combine `count` items of `width` elements into the first, in place; `count` is a power of two.
; A pass takes 16 items at a time: neighbours if `is_grouped`, otherwise evenly spread ones.
.macro halve_items op, T, data, at, count, width, is_grouped
    .reg items, folds
    items = count
    fold_count folds, items
    FOR pass, 0, folds / 4
        halving_pass op, T, data, at, items, width, is_grouped, 16
    ENDFOR
    IF items == 8
        halving_pass op, T, data, at, items, width, is_grouped, 8
    ELIF items == 4
        halving_pass op, T, data, at, items, width, is_grouped, 4
    ELIF items == 2
        halving_pass op, T, data, at, items, width, is_grouped, 2
    ENDIF
.endm
