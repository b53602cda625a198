// The copies out of L0C, and the registers that they obey.
#pragma once

#include <asmvm/intrinsics/arguments.h>
#include <asmvm/quant_modes.h>

namespace asmvm {

// `dst_stride` counts elements if the result is row-major, and blocks if it stays in fractals.
template <class T, class Sum>
ASMVM_INLINE void copy_sums(const char* space, T* dst, const Sum* src, uint16_t n, uint16_t m, uint32_t dst_stride,
                            uint16_t src_stride, uint8_t unit_flag, uint64_t mode, uint8_t relu, bool splits_channels,
                            bool is_row_major) {
    using Mode = QuantModes<T, Sum>;
    constexpr bool shifts = std::is_same_v<T, int16_t>;
    const bool by_word = mode == (shifts ? SHIFTS322S16 : Mode::scalar), by_table = mode == (shifts ? VSHIFTS322S16 : Mode::vector);
    asmvm_assert(mode == Mode::plain || by_word || by_table,
                 "the QuantMode_t must be a mode from the source's type to the destination's");
    asmvm_assert(relu < 2, "a ReLU other than the plain one is not modelled");
    const int64_t stride = dst_stride * (is_row_major ? 1 : BLOCK_BYTES / sizeof(T));
    const auto copy = [&](auto table, const char* quant) __attribute__((always_inline)) {
        instruction("FIXPIPE", into<T>(space, dst), out_of<Sum>("l0c", src), table, option("m", m), option("n", n),
                    option("src_stride", src_stride), option("dst_stride", stride), option("layout", is_row_major ? "nd" : "nz"),
                    option("relu", relu), option("quant", quant), option("channel_split", splits_channels),
                    option("unit_flag", unit_flag));
    };
    if (by_table) copy(out_of<uint64_t>("fb", nullptr), "vector");
    else copy(Nothing{}, by_word ? "scalar" : "none");
}

}  // namespace asmvm

#define ASMVM_COPY_SUMS(name, space) \
    template <class T, class Sum> \
    ASMVM_INLINE void name(T* dst, Sum* src, uint8_t /* sid */, uint16_t n, uint16_t m, uint32_t dst_stride, uint16_t src_stride, \
                           uint8_t unit_flag, uint64_t mode, uint8_t relu, bool splits_channels, bool is_row_major) { \
        asmvm::copy_sums(space, dst, src, n, m, dst_stride, src_stride, unit_flag, mode, relu, splits_channels, is_row_major); \
    } \
    template <class T, class Sum> \
    ASMVM_INLINE void name(T* dst, Sum* src, uint64_t shape, uint64_t modes) { \
        using asmvm::bit_field; \
        name(dst, src, 0, bit_field(shape, 4, 12), shape >> 16, shape >> 32, modes, bit_field(modes, 32, 2), \
             bit_field(modes, 34, 5), bit_field(modes, 39, 3), bit_field(modes, 42, 1), bit_field(modes, 43, 1)); \
    }
ASMVM_COPY_SUMS(copy_matrix_cc_to_gm, "gm")
ASMVM_COPY_SUMS(copy_matrix_cc_to_cbuf, "l1")
#undef ASMVM_COPY_SUMS

// The source's stride counts fractals.
ASMVM_INLINE void set_nd_para(uint64_t config) {
    using namespace asmvm;
    const uint16_t count = config;
    instruction("SET_FIX_MATRICES", count, option("src_stride", count > 1 ? 16 * bit_field(config, 16, 16) : 0),
                option("dst_stride", bit_field(config, 32, 16)));
}

ASMVM_INLINE void set_quant_pre(uint64_t word) { asmvm::instruction("SET_FIX_QUANT", word); }

// Bits 8 to 15 place the table of scales, in units of 128 bytes, and bit 63 clears the unit flags.
ASMVM_INLINE void set_fpc(uint64_t config) {
    using namespace asmvm;
    instruction("SET_FIX_TABLE", bit_field(config, 8, 8) * 128);
    if (config >> 63) instruction("CLEAR_UNIT_FLAGS", out_of<float>("l0c", nullptr));
}

ASMVM_UNMODELLED(get_fpc) ASMVM_UNMODELLED(copy_matrix_cc_to_cbuf_b4)
