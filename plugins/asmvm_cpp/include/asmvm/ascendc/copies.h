// DataCopy and DataCopyPad, on every path but those out of L0C.
#pragma once

#include <asmvm/ascendc/tensors.h>

namespace asmvm {

// The type of a field that is wider on chips with vector registers.
template <class Narrow, class Wide>
using Field = std::conditional_t<has_vector_registers, Wide, Narrow>;

}  // namespace asmvm

namespace AscendC {

enum class PaddingMode : uint8_t { Normal, Compact };

struct DataCopyParams {
    ASMVM_INLINE DataCopyParams() : DataCopyParams(1, 0, 0, 0) {}
    ASMVM_INLINE DataCopyParams(uint16_t count, uint16_t length, uint16_t from_gap, uint16_t to_gap)
        : blockCount(count), blockLen(length), srcStride(from_gap), dstStride(to_gap) {}
    uint16_t blockCount, blockLen;
    union { uint16_t srcStride, srcGap; };
    union { uint16_t dstStride, dstGap; };
};

struct DataCopyExtParams {
    uint16_t blockCount = 1;
    uint32_t blockLen = 0;
    asmvm::Field<uint32_t, int64_t> srcStride = 0, dstStride = 0;
    uint32_t rsv = 0;
};

template <class T>
struct DataCopyPadExtParams {
    bool isPad = false;
    uint8_t leftPadding = 0, rightPadding = 0;
    T paddingValue = {};
};
// Its value is bits, whatever the type of the copy.
struct DataCopyPadParams {
    bool isPad = false;
    uint8_t leftPadding = 0, rightPadding = 0;
    uint64_t paddingValue = 0;
};

struct Nd2NzParams {
    uint16_t ndNum = 0, nValue = 0;
    asmvm::Field<uint16_t, uint32_t> dValue = 0;
    asmvm::Field<uint16_t, uint64_t> srcNdMatrixStride = 0, srcDValue = 0;
    uint16_t dstNzC0Stride = 0, dstNzNStride = 0;
    asmvm::Field<uint16_t, uint32_t> dstNzMatrixStride = 0;
};

struct Dn2NzParams {
    uint16_t dnNum = 0, nValue = 0;
    uint32_t dValue = 0;
    uint64_t srcDnMatrixStride = 0, srcDValue = 0;
    uint16_t dstNzC0Stride = 0, dstNzNStride = 0;
    uint32_t dstNzMatrixStride = 0;
};

}  // namespace AscendC

namespace asmvm::copies {

using AscendC::Hardware;

// In a kernel for both kinds of core, the library leaves a copy to the kind that has this memory.
template <class T>
ASMVM_INLINE bool is_here(const AscendC::LocalTensor<T>& tensor) {
    return (ON_VECTOR && ON_CUBE) || (tensor.memory() == Hardware::UB ? ON_VECTOR : ON_CUBE);
}

template <class Dst, class Src, class... Options>
ASMVM_INLINE void blocks(const Dst& dst, const Src& src, const AscendC::DataCopyParams& p, Options... options) {
    instruction("COPY", at(dst), at(src), option("bursts", p.blockCount), option("len", p.blockLen),
                option("src_gap", p.srcStride), option("dst_gap", p.dstStride), options...);
}

template <class Dst, class Src, class Params, class... Options>
ASMVM_INLINE void bytes(const Dst& dst, const Src& src, const Params& p, Options... options) {
    instruction("COPY_PAD", at(dst), at(src), option("bursts", p.blockCount), option("len", p.blockLen),
                option("src_gap", p.srcStride), option("dst_gap", p.dstStride), options...);
}

template <class T>
ASMVM_INLINE uint64_t bits_of(T value) {
    using Narrow = std::conditional_t<sizeof(T) == 1, uint8_t, uint16_t>;
    using Wide = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
    return __builtin_bit_cast(std::conditional_t<sizeof(T) <= 2, Narrow, Wide>, value);
}

template <AscendC::PaddingMode Mode, class T, class Params, class Padding>
ASMVM_INLINE void padded(const AscendC::LocalTensor<T>& dst, const AscendC::GlobalTensor<T>& src, const Params& p,
                         const Padding& padding) {
    if (!is_here(dst)) return;
    if (padding.isPad) instruction("SET_PAD", bits_of(padding.paddingValue));
    if constexpr (Mode == AscendC::PaddingMode::Compact) bytes(dst, src, p, option("packed", 1));
    else bytes(dst, src, p, option("left", padding.leftPadding), option("right", padding.rightPadding));
}

template <bool SmallStrips, class T, class Params>
ASMVM_INLINE void to_fractals(const AscendC::LocalTensor<T>& dst, const AscendC::GlobalTensor<T>& src, const Params& p,
                              const char* layout, uint16_t matrices, uint64_t matrix_stride) {
    if (SmallStrips) return asmvm_not_modelled("a copy into fractals with enableSmallC0");
    instruction("COPY_ND2NZ", at(dst), at(src), option("rows", p.nValue), option("cols", p.dValue),
                option("src_stride", p.srcDValue), option("src_layout", layout), option("strip_stride", p.dstNzC0Stride),
                option("row_stride", p.dstNzNStride), option("matrices", matrices),
                option("src_matrix_stride", matrix_stride), option("dst_matrix_stride", p.dstNzMatrixStride));
}

}  // namespace asmvm::copies

namespace AscendC {

#define ASMVM_DATA_COPY(Dst, Src, local) \
    template <class T> \
    ASMVM_INLINE void DataCopy(const Dst<T>& dst, const Src<T>& src, const DataCopyParams& params) { \
        if (asmvm::copies::is_here(local)) asmvm::copies::blocks(dst, src, params); \
    } \
    template <class T> \
    ASMVM_INLINE void DataCopy(const Dst<T>& dst, const Src<T>& src, uint32_t count) { \
        using namespace asmvm; \
        if (copies::is_here(local)) instruction("COPY", at(dst), at(src), option("count", count)); \
    }
ASMVM_DATA_COPY(LocalTensor, GlobalTensor, dst)
ASMVM_DATA_COPY(GlobalTensor, LocalTensor, src)
ASMVM_DATA_COPY(LocalTensor, LocalTensor, src)
#undef ASMVM_DATA_COPY

#define ASMVM_DATA_COPY_PAD(Params, Padding) \
    template <class T, PaddingMode Mode = PaddingMode::Normal> \
    ASMVM_INLINE void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const Params& params, \
                                  const Padding& padding) { \
        asmvm::copies::padded<Mode>(dst, src, params, padding); \
    } \
    template <class T, PaddingMode Mode = PaddingMode::Normal> \
    ASMVM_INLINE void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const Params& params) { \
        using namespace asmvm; \
        if (copies::is_here(src)) copies::bytes(dst, src, params, only_if<Mode == PaddingMode::Compact>(option("packed", 1))); \
    }
ASMVM_DATA_COPY_PAD(DataCopyParams, DataCopyPadParams)
ASMVM_DATA_COPY_PAD(DataCopyExtParams, DataCopyPadExtParams<T>)
#undef ASMVM_DATA_COPY_PAD

template <class T, TPosition = TPosition::MAX>
ASMVM_INLINE void SetPadValue(T value) { asmvm::instruction("SET_PAD", asmvm::copies::bits_of(value)); }

template <class T, bool SmallStrips = false>
ASMVM_INLINE void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const Nd2NzParams& p) {
    if (asmvm::copies::is_here(dst)) asmvm::copies::to_fractals<SmallStrips>(dst, src, p, "row", p.ndNum, p.srcNdMatrixStride);
}

template <class T, bool SmallStrips = false>
ASMVM_INLINE void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const Dn2NzParams& p) {
    if (asmvm::copies::is_here(dst)) asmvm::copies::to_fractals<SmallStrips>(dst, src, p, "col", p.dnNum, p.srcDnMatrixStride);
}

}  // namespace AscendC
