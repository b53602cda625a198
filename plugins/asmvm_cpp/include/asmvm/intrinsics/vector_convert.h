// Intrinsics that convert, and the scale that some of them apply. A name gives the types, and its last letter the rounding.
#pragma once

#include <asmvm/intrinsics/control.h>
#include <asmvm/intrinsics/vector_strides.h>

namespace asmvm {

// The scale register also serves as the address of a table, in blocks.
constexpr const char* SCALE_TABLE = "scale_table";

ASMVM_INLINE auto scale_table() { return option("table", at_ub<uint64_t>(32 * asmvm_recall(SCALE_TABLE))); }

template <class To, class From, class... Options>
ASMVM_INLINE void convert_lanes(To* dst, const From* src, Word rounding, const Options&... options) {
    const bool wraps = control_register() >> WRAPPING_CAST_BIT & 1;
    if constexpr (std::is_void_v<To>) {
        instruction("VCAST_TO_I4", at(static_cast<uint8_t*>(dst)), at(src), rounding, options...);
    } else if constexpr (std::is_void_v<From>) {
        instruction("VCAST_FROM_I4", at(dst), at(static_cast<const uint8_t*>(src)), rounding, options...);
    } else if (std::is_integral_v<To> && wraps) {
        instruction("VCAST", at(dst), at(src), rounding, option("sat", Word{"off"}), options...);
    } else {
        instruction("VCAST", at(dst), at(src), rounding, options...);
    }
}

}  // namespace asmvm

namespace asmvm::vector_intrinsics {

#define ASMVM_CONVERT(name, From, To, rounding)                                                     \
    template <class T = To, class U = From>                                                         \
    ASMVM_INLINE void name(Converted<T>* dst, const Converted<U>* src, ASMVM_UNARY_PARAMETERS) {    \
        convert_lanes(dst, src, Word{rounding}, ASMVM_UNARY_OPTIONS);                               \
    }
#define ASMVM_PLAIN(pair, From, To) ASMVM_CONVERT(vconv_##pair, From, To, "none")
#define ASMVM_ROUNDED(pair, From, To)                                                                                  \
    ASMVM_CONVERT(vconv_##pair##r, From, To, "rint") ASMVM_CONVERT(vconv_##pair##a, From, To, "round")                 \
    ASMVM_CONVERT(vconv_##pair##f, From, To, "floor") ASMVM_CONVERT(vconv_##pair##c, From, To, "ceil")                 \
    ASMVM_CONVERT(vconv_##pair##z, From, To, "trunc")
#define ASMVM_EITHER(pair, From, To) ASMVM_PLAIN(pair, From, To) ASMVM_ROUNDED(pair, From, To)
ASMVM_EITHER(f322f16, float, half) ASMVM_CONVERT(vconv_f322f16o, float, half, "odd")
ASMVM_ROUNDED(f322f32, float, float) ASMVM_ROUNDED(f322bf16, float, bfloat16_t) ASMVM_ROUNDED(f322s16, float, int16_t)
ASMVM_ROUNDED(f322s32, float, int32_t) ASMVM_ROUNDED(f322s64, float, int64_t)
ASMVM_PLAIN(f162f32, half, float) ASMVM_ROUNDED(f162s16, half, int16_t) ASMVM_ROUNDED(f162s32, half, int32_t)
ASMVM_EITHER(f162s8, half, int8_t) ASMVM_EITHER(f162u8, half, uint8_t) ASMVM_EITHER(f162s4, half, void)
ASMVM_PLAIN(bf162f32, bfloat16_t, float) ASMVM_ROUNDED(bf162s32, bfloat16_t, int32_t)
ASMVM_PLAIN(s42f16, void, half) ASMVM_PLAIN(s82f16, int8_t, half) ASMVM_PLAIN(u82f16, uint8_t, half)
ASMVM_EITHER(s162f16, int16_t, half) ASMVM_PLAIN(s162f32, int16_t, float)
ASMVM_EITHER(s322f32, int32_t, float) ASMVM_PLAIN(s322s16, int32_t, int16_t) ASMVM_PLAIN(s322s64, int32_t, int64_t)
ASMVM_PLAIN(deq, int32_t, half) ASMVM_ROUNDED(s642f32, int64_t, float) ASMVM_PLAIN(s642s32, int64_t, int32_t)
#undef ASMVM_EITHER
#undef ASMVM_ROUNDED
#undef ASMVM_PLAIN
#undef ASMVM_CONVERT

#define ASMVM_NARROWING(name, mnemonic, From, To)                                                                      \
    template <class T = To>                                                                                            \
    ASMVM_INLINE void name(Converted<T>* dst, const From* a, const From* b, ASMVM_BINARY_PARAMETERS,                   \
                           bool first_mode = false, bool second_mode = false) {                                        \
        if (first_mode || second_mode) asmvm_not_modelled(#name " with a flag set after its strides");                 \
        instruction(mnemonic, at(dst), at(a), at(b), ASMVM_BINARY_OPTIONS);                                            \
    }
#define ASMVM_RELU_NARROWING(pair, From, To)                        \
    ASMVM_NARROWING(vaddreluconv_##pair, "VADDRELUCONV", From, To)  \
    ASMVM_NARROWING(vsubreluconv_##pair, "VSUBRELUCONV", From, To)
ASMVM_RELU_NARROWING(f322f16, float, half) ASMVM_RELU_NARROWING(f162s8, half, int8_t)
ASMVM_RELU_NARROWING(s162s8, int16_t, int8_t)
ASMVM_NARROWING(vmulconv_f162s8, "VMULCONV", half, int8_t) ASMVM_NARROWING(vmulconv_f162u8, "VMULCONV", half, uint8_t)
#undef ASMVM_RELU_NARROWING
#undef ASMVM_NARROWING

template <class Scale>
ASMVM_INLINE void set_deqscale(Scale scale) {
    if constexpr (std::is_integral_v<Scale>) {
        instruction("SET_DEQ_SCALE", option("word", scale));
        asmvm_keep(SCALE_TABLE, scale);
    } else {
        instruction("SET_DEQ_SCALE", scale);
    }
}

#define ASMVM_DEQUANTIZE(letter, part)                                                                                 \
    template <class T>                                                                                                 \
    ASMVM_INLINE void vconv_deqs162b8##letter(T* dst, const int16_t* src, ASMVM_UNARY_PARAMETERS) {                    \
        instruction("VDEQ", at(dst), at(src), option("half", Word{part}), ASMVM_UNARY_OPTIONS);                        \
    }                                                                                                                  \
    template <class T>                                                                                                 \
    ASMVM_INLINE void vconv_vdeqs162b8##letter(T* dst, const int16_t* src, ASMVM_UNARY_PARAMETERS) {                   \
        instruction("VDEQ", at(dst), at(src), scale_table(), option("half", Word{part}), ASMVM_UNARY_OPTIONS);         \
    }
ASMVM_DEQUANTIZE(l, "low") ASMVM_DEQUANTIZE(h, "high")
#undef ASMVM_DEQUANTIZE

}  // namespace asmvm::vector_intrinsics
