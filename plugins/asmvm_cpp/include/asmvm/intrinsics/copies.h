// The copies of flat storage.
#pragma once

#include <asmvm/intrinsics/arguments.h>

enum pad_t { PAD_NONE, PAD_MODE1, PAD_MODE2, PAD_MODE3, PAD_MODE4, PAD_MODE5, PAD_MODE6, PAD_MODE7, PAD_MODE8 };

namespace asmvm {

template <class Dst, class Src, class... Options>
ASMVM_INLINE void copy_bursts(const char* mnemonic, Dst dst, Src src, int64_t bursts, int64_t length, int64_t src_gap,
                              int64_t dst_gap, Options... options) {
    instruction(mnemonic, dst, src, option("bursts", bursts), option("len", length), option("src_gap", src_gap),
                option("dst_gap", dst_gap), options...);
}

// The pointer's own type if it has the size that the intrinsic names, so that reports count its elements.
template <class T, int Bytes>
using OfSize = std::conditional_t<sizeof(Moved<T>) == Bytes, Moved<T>, Unsigned<Bytes>>;

}  // namespace asmvm

// Lengths and gaps are in blocks. The first number is a stream's, which changes nothing.
#define ASMVM_COPY(name, from, to) \
    ASMVM_INLINE void name(void* dst, const void* src, uint8_t, uint16_t bursts, uint16_t length, uint16_t src_gap, \
                           uint16_t dst_gap) { \
        using namespace asmvm; \
        copy_bursts("COPY", into<uint8_t>(to, dst), out_of<uint8_t>(from, src), bursts, length, src_gap, dst_gap); \
    } \
    ASMVM_INLINE void name(void* dst, const void* src, uint64_t config) { \
        name(dst, src, 0, asmvm::bit_field(config, 4, 12), config >> 16, config >> 32, config >> 48); \
    }
ASMVM_COPY(copy_gm_to_ubuf, "gm", "ub")
ASMVM_COPY(copy_ubuf_to_gm, "ub", "gm")
ASMVM_COPY(copy_ubuf_to_ubuf, "ub", "ub")
ASMVM_COPY(copy_ubuf_to_cbuf, "ub", "l1")
ASMVM_COPY(copy_gm_to_cbuf, "gm", "l1")
ASMVM_COPY(copy_cbuf_to_gm, "l1", "gm")
#undef ASMVM_COPY
namespace __cce_scalar {
using ::copy_ubuf_to_ubuf;
}

ASMVM_INLINE void copy_gm_to_cbuf(void* dst, const void* src, uint8_t sid, uint16_t bursts, uint16_t length, uint16_t src_gap,
                                  uint16_t dst_gap, pad_t mode) {
    asmvm_assert(mode == PAD_NONE, "a pad_t other than PAD_NONE is not modelled");
    copy_gm_to_cbuf(dst, src, sid, bursts, length, src_gap, dst_gap);
}

ASMVM_INLINE void copy_cbuf_to_ubuf(void* dst, const void* src, bool to_second, uint16_t bursts, uint16_t length,
                                    uint16_t src_gap, uint16_t dst_gap) {
    using namespace asmvm;
    copy_bursts("COPY", into<uint8_t>("ub", dst), out_of<uint8_t>("l1", src), bursts, length, src_gap, dst_gap,
                option("to", to_second ? "vector1" : "vector0"));
}

// The length and the destination's gap count 64 bytes. `dst` is a pointer or a number.
template <class Dst>
ASMVM_INLINE void copy_cbuf_to_bt(Dst dst, const void* src, uint16_t widens, uint16_t bursts, uint16_t length, uint16_t src_gap,
                                  uint16_t dst_gap) {
    using namespace asmvm;
    const void* start = (const void*)uint64_t(dst);
    if (widens) copy_bursts("COPY_BIAS", into<float>("bias", start), out_of<half>("l1", src), bursts, 2 * length, src_gap, 2 * dst_gap);
    else copy_bursts("COPY", into<uint8_t>("bias", start), out_of<uint8_t>("l1", src), bursts, 2 * length, src_gap, 2 * dst_gap);
}

// Here they count 128 bytes.
ASMVM_INLINE void copy_cbuf_to_fbuf(void* dst, const void* src, uint16_t bursts, uint16_t length, uint16_t src_gap,
                                    uint16_t dst_gap) {
    using namespace asmvm;
    copy_bursts("COPY", into<uint8_t>("fb", dst), out_of<uint8_t>("l1", src), bursts, 4 * length, src_gap, 4 * dst_gap);
}

ASMVM_INLINE void set_mov_pad_val(uint64_t bits) { asmvm::instruction("SET_PAD", bits); }

// The length is in bytes, and the margins in elements. A gap is in bytes in global memory, and in blocks in UB.
#define ASMVM_COPY_PAD(name, bytes, from, to) \
    template <class T> \
    ASMVM_INLINE void name(T* dst, const void* src, uint8_t, uint16_t bursts, uint32_t length, uint8_t left, uint8_t right, \
                           uint32_t src_gap, uint32_t dst_gap) { \
        using namespace asmvm; \
        copy_bursts("COPY_PAD", into<OfSize<T, bytes>>(to, dst), out_of<OfSize<T, bytes>>(from, src), bursts, length, src_gap, \
                    dst_gap, option("left", left), option("right", right)); \
    }

// The strides in L1 count blocks, but for that of the matrices; the others count elements.
#define ASMVM_ND2NZ(name, bytes) \
    template <class T> \
    ASMVM_INLINE void name(T* dst, const void* src, uint8_t, uint16_t matrices, uint16_t rows, uint16_t columns, \
                           uint16_t src_matrix_stride, uint16_t src_stride, uint16_t strip_stride, uint16_t row_stride, \
                           uint16_t dst_matrix_stride) { \
        using namespace asmvm; \
        instruction("COPY_ND2NZ", into<OfSize<T, bytes>>("l1", dst), out_of<OfSize<T, bytes>>("gm", src), option("rows", rows), \
                    option("cols", columns), option("src_stride", src_stride), option("strip_stride", strip_stride), \
                    option("row_stride", row_stride), option("matrices", matrices), \
                    option("src_matrix_stride", src_matrix_stride), option("dst_matrix_stride", dst_matrix_stride)); \
    } \
    ASMVM_UNMODELLED_FORM(name, 4)

#define ASMVM_SIZED_COPIES(bits, nd2nz) \
    ASMVM_COPY_PAD(copy_gm_to_ubuf_align_b##bits, bits / 8, "gm", "ub") \
    ASMVM_COPY_PAD(copy_ubuf_to_gm_align_b##bits, bits / 8, "ub", "gm") \
    ASMVM_ND2NZ(copy_gm_to_cbuf_multi_nd2nz_##nd2nz, bits / 8)
ASMVM_SIZED_COPIES(8, b8)
ASMVM_SIZED_COPIES(16, b16)
ASMVM_SIZED_COPIES(32, b32s)
#undef ASMVM_SIZED_COPIES
#undef ASMVM_ND2NZ
#undef ASMVM_COPY_PAD

// The length is in bytes, and so are the strides, from the start of one burst to the start of the next.
ASMVM_INLINE void copy_ubuf_to_gm_align_v2(void* dst, const void* src, uint8_t, uint32_t bursts, uint32_t length,
                                           uint8_t /* cache mode */, uint64_t dst_stride, uint32_t src_stride) {
    using namespace asmvm;
    const bool is_one_run = (bursts <= 1) | ((src_stride == length) & (dst_stride == length));
    asmvm_assert(is_one_run | (src_stride % BLOCK_BYTES == 0), "the stride in UB is not a multiple of 32 bytes");
    const long long runs = is_one_run ? 1 : bursts, bytes = is_one_run ? 1LL * bursts * length : length;
    const long long blocks = (bytes + BLOCK_BYTES - 1) / BLOCK_BYTES;
    copy_bursts("COPY_PAD", into<uint8_t>("gm", dst), out_of<uint8_t>("ub", src), runs, bytes,
                !is_one_run * (src_stride / BLOCK_BYTES - blocks), !is_one_run * (dst_stride - bytes));
}

ASMVM_UNMODELLED_FORM(copy_cbuf_to_bt, 3) ASMVM_UNMODELLED_FORM(copy_cbuf_to_fbuf, 3)
// Lengths and strides are in bytes.
ASMVM_INLINE void copy_gm_to_cbuf_align_v2(void* dst, const void* src, uint8_t /* sid */, uint32_t bursts, uint32_t length,
                                           uint8_t left, uint8_t right, bool /* pads_with_constant */, uint8_t /* l2_mode */,
                                           uint64_t /* src_stride */, uint32_t /* dst_stride */) {
    using namespace asmvm;
    if (bursts != 1 || left || right || length % BLOCK_BYTES)
        asmvm_not_modelled("copy_gm_to_cbuf_align_v2 with padding or several bursts");
    instruction("COPY", into<uint8_t>("l1", dst), out_of<uint8_t>("gm", src), option("count", length));
}

ASMVM_UNMODELLED(copy_matrix_cbuf_to_cc) ASMVM_UNMODELLED(load_image_to_cbuf)
