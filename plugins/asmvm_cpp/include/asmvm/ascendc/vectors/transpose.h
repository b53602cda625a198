// Transposes and interleaving within UB.
#pragma once

#include <asmvm/ascendc/vectors/routines.h>

namespace AscendC {

constexpr int32_t NCHW_CONV_ADDR_LIST_SIZE = 16;

enum class TransposeType : uint8_t {
    TRANSPOSE_TYPE_NONE, TRANSPOSE_NZ2ND_0213, TRANSPOSE_NZ2NZ_0213, TRANSPOSE_NZ2NZ_012_WITH_N, TRANSPOSE_NZ2ND_012_WITH_N,
    TRANSPOSE_NZ2ND_012_WITHOUT_N, TRANSPOSE_NZ2NZ_012_WITHOUT_N, TRANSPOSE_ND2ND_ONLY, TRANSPOSE_ND_UB_GM,
    TRANSPOSE_GRAD_ND_UB_GM, TRANSPOSE_ND2ND_B16, TRANSPOSE_NCHW2NHWC, TRANSPOSE_NHWC2NCHW, TRANSPOSE_ND2ND_021,
    TRANSPOSE_ND2ND_102, TRANSPOSE_ND2ND_210, TRANSPOSE_ND2NZ_WITH_INTLV
};

struct TransposeParamsExt {
    TransposeParamsExt() = default;
    ASMVM_INLINE constexpr TransposeParamsExt(uint16_t n, uint16_t c, uint16_t h, uint16_t w, TransposeType type)
        : nSize(n), cSize(c), hSize(h), wSize(w), transposeType(type) {}
    uint16_t nSize = 0, cSize = 0, hSize = 0, wSize = 0;
    TransposeType transposeType = TransposeType::TRANSPOSE_ND2ND_B16;
};

struct TransDataTo5HDParams {
    TransDataTo5HDParams() = default;
    ASMVM_INLINE constexpr TransDataTo5HDParams(bool dst_high, bool src_high, uint8_t repeats, uint16_t dst, uint16_t src)
        : dstHighHalf(dst_high), srcHighHalf(src_high), repeatTimes(repeats), dstRepStride(dst), srcRepStride(src) {}
    bool dstHighHalf = false, srcHighHalf = false;
    uint8_t repeatTimes = 1;
    uint16_t dstRepStride = 0, srcRepStride = 0;
};

}  // namespace AscendC

namespace asmvm {

// Address lists may lead anywhere, so they count from the start of UB.
template <class T>
ASMVM_INLINE void transpose_listed(const AscendC::TransDataTo5HDParams& params) {
    auto start = at_ub<T>(0);
    on_vector("VTRANSPOSE_BLOCKS", start, start, option("va", list(0, 2)), option("repeat", params.repeatTimes),
          option("rep", list(params.dstRepStride, params.srcRepStride)), option("dst_high", params.dstHighHalf),
          option("src_high", params.srcHighHalf));
}

template <class Read>
ASMVM_INLINE void set_address_list(int first, Read address) {
    on_vector("SET_VA", first, list(address(0), address(1), address(2), address(3)),
          list(address(4), address(5), address(6), address(7)));
    on_vector("SET_VA", first + 1, list(address(8), address(9), address(10), address(11)),
          list(address(12), address(13), address(14), address(15)));
}

// The routine packs the list into its own first four entries, from which the chip loads it.
ASMVM_INLINE void load_address_list(int first, const AscendC::LocalTensor<uint64_t>& addresses) {
    set_address_list(first, [&](int i) { return addresses.GetValue(i); });
    for (int i = 0; i < 4; ++i) {
        uint64_t packed = 0;
        for (int j = 0; j < 4; ++j) packed |= (addresses.GetValue(4 * i + j) / 32 & 0x1fff) << 16 * j;
        addresses.SetValue(i, packed);
    }
}

}  // namespace asmvm

namespace AscendC {

template <class T>
ASMVM_INLINE void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src) {
    using namespace asmvm;
    on_vector("VTRANSPOSE", at(dst), at(src));
}

template <class T>
ASMVM_INLINE void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& tmp,
                            const TransposeParamsExt& params) {
    using namespace asmvm;
    auto shape = option("shape", list(params.nSize, params.cSize, params.hSize, params.wSize));
    // With any other type or size, the routine does nothing.
    if (params.transposeType == TransposeType::TRANSPOSE_NCHW2NHWC) {
        on_vector("VTRANSPOSE_4D", at(dst), at(src), at(tmp), Word{"nhwc"}, shape);
    } else if (params.transposeType == TransposeType::TRANSPOSE_NHWC2NCHW) {
        on_vector("VTRANSPOSE_4D", at(dst), at(src), at(tmp), Word{"nchw"}, shape);
    } else if (params.transposeType == TransposeType::TRANSPOSE_ND2ND_B16 && params.hSize == 16 && params.wSize == 16) {
        if constexpr (sizeof(T) == 2) Transpose(dst, src);
        else asmvm_assert(false, "TRANSPOSE_ND2ND_B16 needs a type of 2 bytes");
    }
}

template <class T>
ASMVM_INLINE void TransDataTo5HD(const uint64_t dst[16], const uint64_t src[16], const TransDataTo5HDParams& params) {
    using namespace asmvm;
    set_address_list(0, [&](int i) { return dst[i]; });
    set_address_list(2, [&](int i) { return src[i]; });
    transpose_listed<T>(params);
}

template <class T>
ASMVM_INLINE void TransDataTo5HD(const LocalTensor<T> (&dst)[16], const LocalTensor<T> (&src)[16],
                                 const TransDataTo5HDParams& params) {
    using namespace asmvm;
    set_address_list(0, [&](int i) { return dst[i].GetPhyAddr(); });
    set_address_list(2, [&](int i) { return src[i].GetPhyAddr(); });
    transpose_listed<T>(params);
}

template <class T>
ASMVM_INLINE void TransDataTo5HD(const LocalTensor<uint64_t>& dst, const LocalTensor<uint64_t>& src,
                                 const TransDataTo5HDParams& params) {
    using namespace asmvm;
    if constexpr (asmvm::ON_VECTOR) {
        load_address_list(0, dst);
        load_address_list(2, src);
        set_and_wait<HardEvent::S_V>();
        transpose_listed<T>(params);
    }
}

#define ASMVM_WEAVE(Name, mnemonic) \
    template <class T> \
    ASMVM_INLINE void Name(const LocalTensor<T>& dst0, const LocalTensor<T>& dst1, const LocalTensor<T>& src0, \
                           const LocalTensor<T>& src1, int32_t count) { \
        using namespace asmvm; \
        on_vector(mnemonic, at(dst0), at(dst1), at(src0), at(src1), option("count", count)); \
    }
ASMVM_WEAVE(Interleave, "VINTLV")
ASMVM_WEAVE(DeInterleave, "VDINTLV")
#undef ASMVM_WEAVE

template <class T>
ASMVM_INLINE void DeInterleave(const LocalTensor<T>& dst0, const LocalTensor<T>& dst1, const LocalTensor<T>& src, int32_t count) {
    using namespace asmvm;
    on_vector("VDINTLV", at(dst0), at(dst1), at(src), option("count", count));
}

}  // namespace AscendC
