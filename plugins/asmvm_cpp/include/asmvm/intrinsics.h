// Intrinsics below the tile instructions: the copies of flat storage, and the fill of L1.
#pragma once

#include <asmvm/builtins.h>
#include <asmvm/intrinsics/vector.h>

namespace asmvm {

constexpr long long BLOCK_BYTES = 32;

// From the start of the first burst to the end of the last.
ASMVM_INLINE long long span(long long bursts, long long length, long long gap) {
    return bursts * (length + gap) - (bursts != 0) * gap;
}

ASMVM_INLINE void put_number(const char* option, long long value) {
    asmvm_option(option);
    asmvm_integer(value);
}

// Lengths and gaps are in blocks.
ASMVM_INLINE void copy_blocks(void* dst, const char* dst_space, const void* src, const char* src_space, long long bursts,
                              long long length, long long src_gap, long long dst_gap, bool to_second_core = false) {
    const long long written = span(bursts, length, dst_gap) * BLOCK_BYTES, read = span(bursts, length, src_gap) * BLOCK_BYTES;
    const char* receiver = to_second_core ? "vector1" : "vector0";
    asmvm_begin("COPY");
    asmvm_destination(dst, dst_space, "u8", written);
    asmvm_source(src, src_space, "u8", read);
    put_number("bursts", bursts);
    put_number("len", length);
    put_number("src_gap", src_gap);
    put_number("dst_gap", dst_gap);
    asmvm_option("to");
    asmvm_word(receiver);
    asmvm_end();
}

}  // namespace asmvm

#define ASMVM_COPY(name, from, to)                                                                                  \
    ASMVM_INLINE void name(void* dst, const void* src, uint8_t /* sid */, uint16_t bursts, uint16_t length,         \
                           uint16_t src_gap, uint16_t dst_gap) {                                                    \
        asmvm::copy_blocks(dst, to, src, from, bursts, length, src_gap, dst_gap);                                   \
    }
ASMVM_COPY(copy_gm_to_ubuf, "gm", "ub")
ASMVM_COPY(copy_ubuf_to_gm, "ub", "gm")
ASMVM_COPY(copy_cbuf_to_gm, "l1", "gm")
ASMVM_COPY(copy_ubuf_to_cbuf, "ub", "l1")
#undef ASMVM_COPY

ASMVM_INLINE void copy_cbuf_to_ubuf(void* dst, const void* src, bool sub_block, uint16_t bursts, uint16_t length,
                                    uint16_t src_gap, uint16_t dst_gap) {
    asmvm::copy_blocks(dst, "ub", src, "l1", bursts, length, src_gap, dst_gap, sub_block);
}

// The length is in bytes, and so are the strides, from the start of one burst to the start of the next.
ASMVM_INLINE void copy_ubuf_to_gm_align_v2(void* dst, const void* src, uint8_t /* sid */, uint32_t bursts, uint32_t length,
                                           uint8_t /* cache mode */, uint64_t dst_stride, uint32_t src_stride) {
    using asmvm::BLOCK_BYTES;
    const bool is_one_run = (bursts <= 1) | ((src_stride == length) & (dst_stride == length));
    asmvm_assert(is_one_run | (src_stride % BLOCK_BYTES == 0), "the stride in UB is not a multiple of 32 bytes");
    const long long runs = is_one_run ? 1 : bursts, bytes = is_one_run ? 1LL * bursts * length : length;
    const long long blocks = (bytes + BLOCK_BYTES - 1) / BLOCK_BYTES;
    const long long src_gap = !is_one_run * (src_stride / BLOCK_BYTES - blocks), dst_gap = !is_one_run * (dst_stride - bytes);
    const long long written = asmvm::span(runs, bytes, dst_gap), read = asmvm::span(runs, blocks, src_gap) * BLOCK_BYTES;
    asmvm_begin("COPY_PAD");
    asmvm_destination(dst, "gm", "u8", written);
    asmvm_source(src, "ub", "u8", read);
    asmvm::put_number("bursts", runs);
    asmvm::put_number("len", bytes);
    asmvm::put_number("src_gap", src_gap);
    asmvm::put_number("dst_gap", dst_gap);
    asmvm_end();
}

// `repeats` has three fields of 15 bits, 16 bits apart: the number of runs, and their length and gap in blocks.
template <class T, class Value>
ASMVM_INLINE void create_cbuf_matrix(T* dst, int64_t repeats, Value value) {
    if constexpr (std::is_void_v<T> || !std::is_integral_v<Value>) {
        asmvm_not_modelled("create_cbuf_matrix without an element type, or with a value that is no integer");
    } else if constexpr (sizeof(T) != 4 && !(sizeof(T) == 2 && std::is_integral_v<T>)) {
        asmvm_not_modelled("create_cbuf_matrix of this element type");
    } else {
        constexpr long long field = 0x7fff, per_block = asmvm::BLOCK_BYTES / sizeof(T);
        const long long length = (repeats >> 16 & field) * per_block, gap = (repeats >> 32 & field) * per_block;
        const long long bits = sizeof(T) == 2 ? int16_t(value) : int32_t(value);
        for (long long run = 0; run < (repeats & field); ++run) {
            T* start = dst + run * (length + gap);
            asmvm_begin("TEXPANDS");
            asmvm_destination(start, "l1", sizeof(T) == 2 ? "i16" : "i32", length);
            asmvm_integer(bits);
            asmvm_end();
        }
    }
}

// These are declared so that only a kernel that reaches one is refused.
#define ASMVM_INTRINSIC(name)        \
    template <class... Operands>     \
    ASMVM_INLINE void name(const Operands&...) { asmvm_not_modelled("the intrinsic " #name); }
ASMVM_INTRINSIC(copy_gm_to_cbuf) ASMVM_INTRINSIC(copy_gm_to_cbuf_align_v2)
ASMVM_INTRINSIC(load_cbuf_to_ca_mx) ASMVM_INTRINSIC(load_cbuf_to_cb_mx) ASMVM_INTRINSIC(mad_mx)
ASMVM_INTRINSIC(copy_matrix_cc_to_gm) ASMVM_INTRINSIC(set_nd_para)
#undef ASMVM_INTRINSIC
