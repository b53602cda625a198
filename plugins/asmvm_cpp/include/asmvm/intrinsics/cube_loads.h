// The loads and fills of the cube core's memories, a fractal at a time.
#pragma once

#include <asmvm/intrinsics/arguments.h>

namespace __cce_scalar {
enum addr_cal_mode_t { inc, dec };
}
// A global `dec` would clash with std::dec in a program's host code.
using __cce_scalar::addr_cal_mode_t, __cce_scalar::inc;

namespace asmvm {

template <class T>
ASMVM_INLINE void load_fractals(const char* to, void* dst, const char* from, const void* src, uint16_t start, uint8_t repeat,
                                uint16_t src_stride, uint16_t dst_gap, bool transposes, bool descends) {
    instruction("LOAD2D", into<T>(to, dst), out_of<T>(from, src), option("start", start), option("repeat", repeat),
                option("src_stride", src_stride), option("dst_gap", dst_gap), option("transpose", transposes),
                option("descending", descends));
}

// The start and the source's stride count squares, of `fractals` each.
template <class T, class... Options>
ASMVM_INLINE void load_squares(const char* to, void* dst, const void* src, int fractals, uint16_t start, uint8_t repeat,
                               uint16_t src_stride, uint16_t dst_gap, bool descends, uint16_t fractal_gap, Options... options) {
    asmvm_assert(!descends, "a transposing load from descending addresses is not modelled");
    instruction("LOAD2D_TRANSPOSE", into<T>(to, dst), out_of<T>("l1", src), option("start", start * fractals),
                option("repeat", repeat), option("src_stride", src_stride * fractals), option("dst_gap", dst_gap),
                option("dst_fractal_gap", fractal_gap), options...);
}

ASMVM_INLINE void set_feature_map(uint64_t config, const char* side) {
    const auto pad = list(uint8_t(config >> 32), uint8_t(config >> 40), uint8_t(config >> 48), uint8_t(config >> 56));
    instruction("SET_LOAD3D_MAP", uint16_t(config >> 16), uint16_t(config), option("pad", pad), option("side", side));
}

// A float is a pattern of its own width. An integer holds the bits of one element, or of four bytes.
template <class T, class Value>
ASMVM_INLINE auto fill_pattern(Value value) {
    if constexpr (!std::is_integral_v<Value>) return __builtin_bit_cast(Unsigned<sizeof(Value)>, value);
    else if constexpr (sizeof(Moved<T>) == 2) return uint16_t(value);
    else return uint32_t(value);
}

template <class Pattern>
ASMVM_INLINE void fill_runs(const char* mnemonic, const char* space, void* dst, uint64_t config, Pattern pattern) {
    instruction(mnemonic, into<Pattern>(space, dst), pattern, option("repeat", bit_field(config, 0, 15)),
                option("blocks", bit_field(config, 16, 15)), option("gap", bit_field(config, 32, 15)));
}

}  // namespace asmvm

#define ASMVM_LOAD_FROM_MEMORY(name, to) \
    template <class T> \
    ASMVM_INLINE void name(T* dst, const void* src, uint16_t start, uint8_t repeat, uint16_t src_stride, uint16_t dst_gap, \
                           uint8_t /* sid */, bool descends) { \
        asmvm::load_fractals<asmvm::Moved<T>>(to, dst, "gm", src, start, repeat, src_stride, dst_gap, false, descends); \
    } \
    template <class T> \
    ASMVM_INLINE void name(T* dst, const void* src, uint16_t start, uint8_t repeat, uint16_t src_stride, uint8_t sid) { \
        name(dst, src, start, repeat, src_stride, 0, sid, false); \
    } \
    ASMVM_UNMODELLED_FORM(name, 3) ASMVM_UNMODELLED_FORM(name, 4) ASMVM_UNMODELLED_FORM(name, 9)
ASMVM_LOAD_FROM_MEMORY(load_gm_to_cbuf, "l1")
ASMVM_LOAD_FROM_MEMORY(load_gm_to_ca, "l0a")
ASMVM_LOAD_FROM_MEMORY(load_gm_to_cb, "l0b")
ASMVM_LOAD_FROM_MEMORY(load_gm_to_ca_s4, "l0a")
ASMVM_LOAD_FROM_MEMORY(load_gm_to_cb_s4, "l0b")
#undef ASMVM_LOAD_FROM_MEMORY

#define ASMVM_LOAD_FROM_L1(name, to) \
    template <class T> \
    ASMVM_INLINE void name(T* dst, const void* src, uint16_t start, uint8_t repeat, uint16_t src_stride, uint16_t dst_gap, \
                           uint8_t /* sid */, bool transposes, bool descends) { \
        asmvm::load_fractals<asmvm::Moved<T>>(to, dst, "l1", src, start, repeat, src_stride, dst_gap, transposes, descends); \
    } \
    template <class T> \
    ASMVM_INLINE void name(T* dst, const void* src, uint16_t start, uint8_t repeat, uint16_t src_stride, uint8_t sid, \
                           bool transposes) { \
        name(dst, src, start, repeat, src_stride, 0, sid, transposes, false); \
    } \
    ASMVM_UNMODELLED_FORM(name, 4) ASMVM_UNMODELLED_FORM(name, 5) ASMVM_UNMODELLED_FORM(name, 10)
ASMVM_LOAD_FROM_L1(load_cbuf_to_ca, "l0a")
ASMVM_LOAD_FROM_L1(load_cbuf_to_cb, "l0b")
ASMVM_LOAD_FROM_L1(load_cbuf_to_ca_s4, "l0a")
ASMVM_LOAD_FROM_L1(load_cbuf_to_cb_s4, "l0b")
#undef ASMVM_LOAD_FROM_L1

#define ASMVM_TRANSPOSE(name, to) \
    template <class T> \
    ASMVM_INLINE void name(T* dst, const void* src, uint16_t start, uint8_t repeat, uint16_t src_stride, uint16_t dst_gap, \
                           bool descends, uint16_t fractal_gap) { \
        using Element = asmvm::Moved<T>; \
        asmvm::load_squares<Element>(to, dst, src, sizeof(Element) == 2 ? 1 : 2, start, repeat, src_stride, dst_gap, descends, \
                                     fractal_gap); \
    } \
    ASMVM_UNMODELLED_FORM(name, 4)
ASMVM_TRANSPOSE(load_cbuf_to_ca_transpose, "l0a")
ASMVM_TRANSPOSE(load_cbuf_to_cb_transpose, "l0b")
#undef ASMVM_TRANSPOSE

ASMVM_INLINE void load_cbuf_to_cb_transpose_s4(void* dst, const void* src, uint16_t start, uint8_t repeat, uint16_t src_stride,
                                               uint16_t dst_gap, bool descends, uint16_t fractal_gap) {
    asmvm::load_squares<int8_t>("l0b", dst, src, 4, start, repeat, src_stride, dst_gap, descends, fractal_gap,
                                asmvm::option("nibbles", 1));
}

// The high half of `src` is the address of the indices.
ASMVM_INLINE void load_cbuf_to_cb_sp(int8_t* dst, const int8_t* src, uint16_t start, uint8_t repeat) {
    using namespace asmvm;
    instruction("LOAD2D_SPARSE", into<int8_t>("l0b", dst), out_of<int8_t>("l1", low_address(src)), into<uint8_t>("sparse", nullptr),
                out_of<uint8_t>("l1", high_address(src)), option("start", start), option("repeat", repeat));
}

ASMVM_INLINE void set_fmatrix(uint64_t config) { asmvm::set_feature_map(config, "left"); }
ASMVM_INLINE void set_fmatrix_b(uint64_t config) { asmvm::set_feature_map(config, "right"); }
ASMVM_INLINE void set_padding(uint64_t bits) { asmvm::instruction("SET_LOAD3D_PADDING", uint32_t(bits)); }
ASMVM_INLINE void set_l1_3d_size(uint64_t address) { asmvm::instruction("SET_LOAD3D_BOUNDARY", address); }

ASMVM_INLINE void set_l3d_rpt(uint64_t config) {
    using namespace asmvm;
    instruction("SET_LOAD3D_REPEAT", uint8_t(config >> 16), option("stride", uint16_t(config)),
                option("along", bit_field(config, 24, 1) ? "k" : "m"));
}

// `wide` and `high` are the ninth bits of the filter's size. A byte holds `per` elements.
#define ASMVM_IMG2COL(name, to, per) \
    template <class T> \
    ASMVM_INLINE void name(T* dst, const void* src, uint16_t k, uint16_t m, uint16_t k_start, uint16_t m_start, uint8_t stride_w, \
                           uint8_t stride_h, uint8_t filter_w, uint8_t filter_h, uint8_t dilation_w, uint8_t dilation_h, \
                           bool wide, bool high, bool transposes, bool uses_right_map, uint16_t channels) { \
        using namespace asmvm; \
        asmvm_assert(per == 1 || !(channels % 64 || transposes), "a transposed or partial group of 4-bit channels is not modelled"); \
        instruction("LOAD3D", into<Moved<T>>(to, dst), out_of<Moved<T>>("l1", src), option("channels", channels / per), \
                    option("m", m), option("k", (k + per - 1) / per), option("m_start", m_start), \
                    option("k_start", k_start / per), option("filter", list(filter_h + 256 * high, filter_w + 256 * wide)), \
                    option("stride", list(stride_h, stride_w)), option("dilation", list(dilation_h, dilation_w)), \
                    option("transpose", transposes), option("side", uses_right_map ? "right" : "left")); \
    } \
    template <class T> \
    ASMVM_INLINE void name(T* dst, const void* src, uint64_t block, uint64_t filter) { \
        using asmvm::bit_field; \
        name(dst, src, block, block >> 16, block >> 32, block >> 48, bit_field(filter, 0, 6), bit_field(filter, 6, 6), \
             filter >> 12, filter >> 20, filter >> 28, filter >> 36, bit_field(filter, 44, 1), bit_field(filter, 45, 1), \
             bit_field(filter, 46, 1), bit_field(filter, 47, 1), filter >> 48); \
    }
ASMVM_IMG2COL(img2colv2_cbuf_to_ca, "l0a", 1)
ASMVM_IMG2COL(img2colv2_cbuf_to_cb, "l0b", 1)
ASMVM_IMG2COL(img2colv2_cbuf_to_ca_s4, "l0a", 2)
#undef ASMVM_IMG2COL

#define ASMVM_FILL_WITH(name, Value, mnemonic, space) \
    template <class T> \
    ASMVM_INLINE void name(T* dst, int64_t config, Value value) { \
        asmvm::fill_runs(mnemonic, space, dst, config, asmvm::fill_pattern<T>(value)); \
    }
#define ASMVM_FILLS(name, ...) \
    ASMVM_FILL_WITH(name, auto, __VA_ARGS__) ASMVM_FILL_WITH(name##_bf16, bfloat16_t, __VA_ARGS__) \
    ASMVM_FILL_WITH(name##_h, half, __VA_ARGS__) ASMVM_FILL_WITH(name##_ui, uint32_t, __VA_ARGS__)
ASMVM_FILLS(create_cbuf_matrix, "FILL_L1", "l1")
ASMVM_FILLS(create_ca_matrix, "FILL_L0", "l0a")
ASMVM_FILLS(create_cb_matrix, "FILL_L0", "l0b")
#undef ASMVM_FILLS
#undef ASMVM_FILL_WITH

ASMVM_UNMODELLED_FORM(load_cbuf_to_cb_sp, 3)
#define ASMVM_LOAD_SCALES(name, memory) \
    ASMVM_INLINE void name(uint64_t dst, const void* src, uint16_t x_start, uint16_t y_start, uint8_t x_step, uint8_t y_step, \
                           uint16_t src_stride, uint16_t dst_stride) { \
        using namespace asmvm; \
        instruction("LOAD2D_MX", at((uint8_t*)asmvm_on_chip(memory, dst, 0)), out_of<uint8_t>("l1", src), option("x_start", x_start), \
                    option("y_start", y_start), option("x_step", x_step), option("y_step", y_step), \
                    option("src_stride", src_stride), option("dst_stride", dst_stride)); \
    }
ASMVM_LOAD_SCALES(load_cbuf_to_ca_mx, "l0a_mx") ASMVM_LOAD_SCALES(load_cbuf_to_cb_mx, "l0b_mx")
#undef ASMVM_LOAD_SCALES

ASMVM_UNMODELLED(img2colv2_cbuf_to_ub)
ASMVM_UNMODELLED(set_l0_set_value_bf16) ASMVM_UNMODELLED(set_l0_set_value_h) ASMVM_UNMODELLED(set_l0_set_value_ui)
ASMVM_UNMODELLED(set_l0a_2d) ASMVM_UNMODELLED(set_l0b_2d) ASMVM_UNMODELLED(set_l1_2d)
