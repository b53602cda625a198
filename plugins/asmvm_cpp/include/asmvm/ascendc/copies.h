// DataCopy, DataCopyPad and Copy, on every path but those out of L0C.
#pragma once

#include <utility>

#include <asmvm/ascendc/copy_params.h>
#include <asmvm/ascendc/tensors.h>
#include <asmvm/ascendc/vectors/mask.h>

namespace asmvm::copies {

using AscendC::DataCopyExtParams, AscendC::DataCopyParams, AscendC::GlobalTensor, AscendC::Hardware, AscendC::LocalTensor;
using AscendC::Nd2NzParams, AscendC::PaddingMode, AscendC::SliceInfo;

// In a kernel for both kinds of core, the library leaves a copy to the kind that has its memory.
template <class T>
ASMVM_INLINE bool is_here(const LocalTensor<T>& tensor) {
    return (ON_VECTOR && ON_CUBE) || (tensor.memory() == Hardware::UB ? ON_VECTOR : ON_CUBE);
}

template <class Dst, class Src>
ASMVM_INLINE bool is_here(const GlobalTensor<Dst>&, const LocalTensor<Src>& src) { return is_here(src); }

template <class Dst, class Src>
ASMVM_INLINE bool is_here(const LocalTensor<Dst>& dst, const GlobalTensor<Src>&) {
    if (!ON_CUBE && dst.memory() == Hardware::L1) {
        const bool is_shared = dst.position == AscendC::TPosition::TSCM;
        if (!__builtin_constant_p(is_shared)) asmvm_assert(!is_shared, "a copy that Matmul's server makes into TSCM is not modelled");
        else if (is_shared) asmvm_not_modelled("a copy that Matmul's server makes into TSCM");
    }
    return is_here(dst);
}

template <class Dst, class Src>
ASMVM_INLINE bool is_here(const LocalTensor<Dst>& dst, const LocalTensor<Src>& src) {
    if (has_vector_registers || src.memory() != Hardware::UB || dst.memory() != Hardware::L1) return is_here(src);
    return asmvm_not_modelled("a copy that Matmul's server makes from UB to L1"), false;
}

template <class Dst, class Src, class... Options>
ASMVM_INLINE void runs(const char* mnemonic, const Dst& dst, const Src& src, int64_t bursts, int64_t length, int64_t src_gap,
                       int64_t dst_gap, Options... options) {
    instruction(mnemonic, stored_at(dst), stored_at(src), option("bursts", bursts), option("len", length), option("src_gap", src_gap),
                option("dst_gap", dst_gap), options...);
}

// How many 32-byte blocks make one unit of blockLen and dstStride.
template <class T>
ASMVM_INLINE int64_t unit(const LocalTensor<T>& dst) {
    return dst.memory() == Hardware::FIXBUF ? 4 : dst.memory() == Hardware::BIAS && !has_vector_registers ? 2 : 1;
}

template <class T>
ASMVM_INLINE uint64_t bits_of(T value) {
    using Narrow = std::conditional_t<sizeof(T) == 1, uint8_t, uint16_t>;
    using Wide = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
    return __builtin_bit_cast(std::conditional_t<sizeof(T) <= 2, Narrow, Wide>, value);
}

template <PaddingMode Mode, class T, class Params, class Padding>
ASMVM_INLINE void load_padded(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const Params& p, const Padding& padding) {
    if (!is_here(dst)) return;
    if (padding.isPad) instruction("SET_PAD", bits_of(padding.paddingValue));
    auto fill = option("fill", padding.isPad || dst.memory() == Hardware::L1);
    if constexpr (Mode == PaddingMode::Compact) {
        runs("COPY_PAD", dst, src, p.blockCount, p.blockLen, p.srcStride, 0, fill, option("runs", "packed"));
    } else {
        runs("COPY_PAD", dst, src, p.blockCount, p.blockLen, p.srcStride, p.dstStride, fill,
             option("left", padding.leftPadding), option("right", padding.rightPadding));
    }
}

template <PaddingMode Mode, class T, class Params>
ASMVM_INLINE void store_exactly(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const Params& p) {
    constexpr bool is_packed = Mode == PaddingMode::Compact;
    if (!is_here(src)) return;
    runs("COPY_PAD", dst, src, p.blockCount, p.blockLen, is_packed ? 0 : p.srcStride, p.dstStride,
         only_if<is_packed>(option("runs", Word{"packed"})));
}

template <bool SmallStrips, class T, class Params>
ASMVM_INLINE void to_fractals(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const Params& p, const char* layout,
                              uint16_t matrices, uint64_t matrix_stride) {
    if (SmallStrips) return asmvm_not_modelled("a copy into fractals with enableSmallC0");
    // The chips with vector registers keep this stride in blocks.
    uint32_t apart = p.dstNzMatrixStride - (has_vector_registers ? p.dstNzMatrixStride % (32 / sizeof(T)) : 0);
    instruction("COPY_ND2NZ", stored_at(dst), stored_at(src), option("rows", p.nValue), option("cols", p.dValue),
                option("src_stride", p.srcDValue), option("src_layout", layout), option("strip_stride", p.dstNzC0Stride),
                option("row_stride", p.dstNzNStride), option("matrices", matrices),
                option("src_matrix_stride", matrix_stride), option("dst_matrix_stride", apart));
}

// No instruction does this; the library copies strip by strip. It differs from its manual in ways that a kernel would
// meet on the chip: every matrix is the second, dstNzNStride is all but ignored, and row 255 follows from dValue.
template <class T>
ASMVM_INLINE void to_fractals_in_ub(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const Nd2NzParams& p) {
    constexpr bool is_wide = std::is_same_v<T, float> && !has_vector_registers;
    constexpr int64_t size = sizeof(T), block = 32 / size, width = is_wide ? 16 : block, most_rows = 255;
    for (int matrix = 0; matrix < p.ndNum; ++matrix)
        for (int64_t column = 0; column < p.dValue; column += width)
            for (int64_t row = 0; row < p.nValue; row += most_rows) {
                int64_t columns = p.dValue - column < width ? p.dValue - column : width;
                int64_t gap = !is_wide ? (p.dstNzNStride - 32) / 32 : columns < width ? (width - columns) / block : p.dstNzNStride - 2;
                runs("COPY_PAD", dst[p.dstNzMatrixStride + column / width * p.dstNzC0Stride * block + row * width],
                     src[p.srcNdMatrixStride + column + row * p.dValue], p.nValue - row < most_rows ? p.nValue - row : most_rows,
                     columns * size, (p.srcDValue - columns) * size, gap);
            }
}

template <class T>
ASMVM_INLINE void from_fractals(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const AscendC::Nz2NdParamsFull& p) {
    constexpr int64_t size = sizeof(T), width = 16, most_rows = has_vector_registers ? 255 : 4095;
    for (int64_t matrix = 0; matrix < p.ndNum; ++matrix)
        for (int64_t column = 0; column < p.dValue; column += width)
            for (int64_t row = 0; row < p.nValue; row += most_rows) {
                int64_t columns = p.dValue - column < width ? p.dValue - column : width;
                runs("COPY_PAD", dst[matrix * p.dstNdMatrixStride + row * p.dstDStride + column],
                     src[matrix * p.srcNdMatrixStride * width * width + column * p.srcNStride + row * width],
                     p.nValue - row < most_rows ? p.nValue - row : most_rows, columns * size,
                     has_vector_registers && size == 4 && columns <= 8, (p.dstDStride - columns) * size);
            }
}

// How many lengths of that many elements a slice picks along its axis.
ASMVM_INLINE uint32_t picks(const SliceInfo& slice, uint32_t length = 1) {
    return (slice.endIndex - slice.startIndex + 1 + slice.stride) / (length + slice.stride);
}

// The element at which the slices' line of this number starts. The innermost axis comes first.
template <class Tensor>
ASMVM_INLINE uint32_t line_start(const Tensor& tensor, const SliceInfo slices[], uint32_t axes, uint32_t line, bool has_shape) {
    uint32_t start = slices[0].startIndex, step = 1;
    for (uint32_t axis = 1; axis < axes; ++axis) {
        if constexpr (requires { tensor.GetShapeInfo(); }) {
            step *= has_shape ? slices[axis - 1].shapeValue : tensor.GetShapeInfo().shape[axis - 1];
        } else {
            asmvm_assert(has_shape, "a tensor has no shape here, so each SliceInfo needs its shapeValue");
            step *= slices[axis - 1].shapeValue;
        }
        start += (slices[axis].startIndex + line % picks(slices[axis]) * (1 + slices[axis].stride)) * step;
        line /= picks(slices[axis]);
    }
    return start;
}

// The gaps of COPY_PAD are bytes in global memory, and blocks on the chip.
template <class T> ASMVM_INLINE int64_t gap_in(const GlobalTensor<T>&, int64_t elements) { return elements * sizeof(T); }
template <class T> ASMVM_INLINE int64_t gap_in(const LocalTensor<T>&, int64_t elements) { return elements * sizeof(T) / 32; }

template <class Dst, class Src>
ASMVM_INLINE void sliced(const Dst& dst, const Src& src, const SliceInfo to[], const SliceInfo from[], uint32_t axes) {
    uint32_t lines = 1, bytes = from[0].burstLen * 32;
    for (uint32_t axis = 1; axis < axes; ++axis) lines *= picks(from[axis]);
    bool has_shape = from[0].shapeValue;
    for (uint32_t line = 0; line < lines; ++line) {
        runs("COPY_PAD", dst[line_start(dst, to, axes, line, has_shape)], src[line_start(src, from, axes, line, has_shape)],
             picks(from[0], bytes / sizeof(*src.start)), bytes, gap_in(src, from[0].stride), gap_in(dst, to[0].stride));
    }
}

template <const AscendC::NdDmaConfig& Config, class T, uint8_t Axes, size_t... Axis>
ASMVM_INLINE void by_axes(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const AscendC::NdDmaParams<T, Axes>& params,
                          std::index_sequence<Axis...>) {
    const auto& p = params.loopInfo;
    constexpr int last = Axes - 1, left = Config.loopLpSize, right = Config.loopRpSize, unset = AscendC::NdDmaConfig::unsetPad;
    instruction("COPY_ND", at(dst), at(src), option("shape", list(p.loopSize[last - Axis]...)),
                option("src_strides", list(p.loopSrcStride[last - Axis]...)),
                option("dst_strides", list(p.loopDstStride[last - Axis]...)),
                option("left", list((left == unset ? p.loopLpSize[last - Axis] : left)...)),
                option("right", list((right == unset ? p.loopRpSize[last - Axis] : right)...)),
                option("pad", params.constantValue), option("pad_mode", Config.isNearestValueMode ? "edge" : "constant"));
}

template <bool SetsMask, class T, class Mask>
ASMVM_INLINE void by_lanes(const LocalTensor<T>& dst, const LocalTensor<T>& src, Mask mask, uint8_t repeat,
                           const AscendC::CopyRepeatParams& p) {
    static_assert(!has_vector_registers || sizeof(T) == 2 || sizeof(T) == 4, "Copy with a mask takes 16-bit and 32-bit types");
    masked<SetsMask>("VCOPY", mask, repeat, at(dst), at(src),
                     Strides<2>{list(p.dstStride, p.srcStride), list(p.dstRepeatSize, p.srcRepeatSize)});
}

ASMVM_INLINE const char* direction(AscendC::DataCopyMVType type) {
    return type == AscendC::DataCopyMVType::OUT_TO_UB ? "load" : "store";
}

}  // namespace asmvm::copies

namespace AscendC {

#define ASMVM_DATA_COPY(Dst, Src, unit) \
    template <class T> \
    ASMVM_INLINE void DataCopy(const Dst<T>& dst, const Src<T>& src, const DataCopyParams& p) { \
        using namespace asmvm::copies; \
        if (is_here(dst, src)) runs("COPY", dst, src, p.blockCount, p.blockLen * unit, p.srcStride, p.dstStride * unit); \
    } \
    template <class T> \
    ASMVM_INLINE void DataCopy(const Dst<T>& dst, const Src<T>& src, uint32_t count) { \
        using namespace asmvm; \
        if (copies::is_here(dst, src)) instruction("COPY", stored_at(dst), stored_at(src), option("count", count / (1 + is_fp4<T>))); \
    }
ASMVM_DATA_COPY(LocalTensor, GlobalTensor, 1)
ASMVM_DATA_COPY(GlobalTensor, LocalTensor, 1)
ASMVM_DATA_COPY(LocalTensor, LocalTensor, unit(dst))
#undef ASMVM_DATA_COPY

#define ASMVM_GLOBAL_COPY(Dst, Src) \
    template <class T> \
    ASMVM_INLINE void DataCopy(const Dst<T>& dst, const Src<T>& src, const DataCopyParams& p, const DataCopyEnhancedParams&) { \
        DataCopy(dst, src, p); \
    } \
    template <class T> \
    ASMVM_INLINE void DataCopy(const Dst<T>& dst, const Src<T>& src, const SliceInfo to[], const SliceInfo from[], \
                               uint32_t axes = 1) { \
        if (asmvm::ON_VECTOR) asmvm::copies::sliced(dst, src, to, from, axes); \
    }
ASMVM_GLOBAL_COPY(LocalTensor, GlobalTensor)
ASMVM_GLOBAL_COPY(GlobalTensor, LocalTensor)
#undef ASMVM_GLOBAL_COPY

template <class T, class U>
ASMVM_INLINE void DataCopy(const LocalTensor<T>& dst, const LocalTensor<U>& src, const DataCopyParams& p) {
    using namespace asmvm::copies;
    if (is_here(src)) runs("COPY_BIAS", dst, src, p.blockCount, p.blockLen * unit(dst), p.srcStride, p.dstStride * unit(dst));
}

template <class T, class U>
ASMVM_INLINE void DataCopy(const LocalTensor<T>& dst, const LocalTensor<U>& src, const DataCopyParams& p,
                           const DataCopyEnhancedParams&) {
    if (dst.memory() != Hardware::L0C && src.memory() != Hardware::L0C) DataCopy(dst, src, p);
    else asmvm_not_modelled("a copy to or from L0C with DataCopyEnhancedParams");
}

template <class T, uint8_t Core = 0>
ASMVM_INLINE void DataCopyL1ToUB(const LocalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyParams& p) {
    using namespace asmvm;
    auto to = option("to", Core ? "vector1" : "vector0");
    if (ON_CUBE) copies::runs("COPY", dst, src, p.blockCount, p.blockLen, p.srcStride, p.dstStride, to);
}

template <class T, uint8_t Core = 0>
ASMVM_INLINE void DataCopyL1ToUB(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count) {
    using namespace asmvm;
    if (ON_CUBE) instruction("COPY", at(dst), at(src), option("count", count), option("to", Core ? "vector1" : "vector0"));
}

#define ASMVM_DATA_COPY_PAD(Params, Padding) \
    template <class T, PaddingMode Mode = PaddingMode::Normal> \
    ASMVM_INLINE void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const Params& p, const Padding& pad) { \
        asmvm::copies::load_padded<Mode>(dst, src, p, pad); \
    } \
    template <class T, PaddingMode Mode = PaddingMode::Normal> \
    ASMVM_INLINE void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const Params& p) { \
        asmvm::copies::store_exactly<Mode>(dst, src, p); \
    } \
    template <class T> \
    ASMVM_INLINE void DataCopyPad(const LocalTensor<T>&, const LocalTensor<T>&, const Params&, const Nd2NzParams&) { \
        asmvm_not_modelled("a copy that Matmul's server makes from UB to L1"); \
    }
ASMVM_DATA_COPY_PAD(DataCopyParams, DataCopyPadParams)
ASMVM_DATA_COPY_PAD(DataCopyExtParams, DataCopyPadExtParams<T>)
#undef ASMVM_DATA_COPY_PAD

template <class T, TPosition = TPosition::MAX>
ASMVM_INLINE void SetPadValue(T value) { asmvm::instruction("SET_PAD", asmvm::copies::bits_of(value)); }

template <class T, bool SmallStrips = false>
ASMVM_INLINE void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const Nd2NzParams& p) {
    using namespace asmvm::copies;
    if (!is_here(dst, src)) return;
    if (dst.memory() == Hardware::UB) to_fractals_in_ub(dst, src, p);
    else to_fractals<SmallStrips>(dst, src, p, "row", p.ndNum, p.srcNdMatrixStride);
}

// Where it is lacking, a braced list of eight is a Nd2NzParams.
template <class T, bool SmallStrips = false>
    requires asmvm::has_vector_registers
ASMVM_INLINE void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const Dn2NzParams& p) {
    if (asmvm::ON_CUBE) asmvm::copies::to_fractals<SmallStrips>(dst, src, p, "col", p.dnNum, p.srcDnMatrixStride);
}

template <class T>
ASMVM_INLINE void DataCopy(const LocalTensor<T>&, const LocalTensor<T>&, const Nd2NzParams&) {
    asmvm_not_modelled("a copy from UB to L1 with Nd2NzParams");
}

template <class T>
ASMVM_INLINE void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const Nz2NdParamsFull& p) {
    if (asmvm::ON_VECTOR) asmvm::copies::from_fractals(dst, src, p);
}

template <class T, uint8_t Axes, const NdDmaConfig& Config = kDefaultNdDmaConfig>
ASMVM_INLINE void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const MultiCopyParams<T, Axes>& p) {
    if (asmvm::ON_VECTOR) asmvm::copies::by_axes<Config>(dst, src, p, std::make_index_sequence<Axes>());
}

template <class T, bool SetsMask = true>
ASMVM_INLINE void Copy(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint64_t mask[], uint8_t repeat,
                       const CopyRepeatParams& p) {
    asmvm::copies::by_lanes<SetsMask>(dst, src, mask, repeat, p);
}

template <class T, bool SetsMask = true>
ASMVM_INLINE void Copy(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint64_t mask, uint8_t repeat,
                       const CopyRepeatParams& p) {
    asmvm::copies::by_lanes<SetsMask>(dst, src, mask, repeat, p);
}

template <class T, bool = true>
ASMVM_INLINE void Copy(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count) {
    static_assert(asmvm::has_vector_registers || !sizeof(T), "only 3510 has Copy with a count");
    asmvm::on_vector("VCOPY", asmvm::at(dst), asmvm::at(src), asmvm::option("count", count));
}

// The cache that it invalidates is not modelled.
ASMVM_INLINE void NdDmaDci() {}

ASMVM_INLINE void SetLoopModePara(const LoopModeParams& p, DataCopyMVType type) {
    using namespace asmvm;
    on_vector("SET_COPY_LOOPS", copies::direction(type), option("trips", list(p.loop2Size, p.loop1Size)),
              option("src_strides", list(p.loop2SrcStride, p.loop1SrcStride)),
              option("dst_strides", list(p.loop2DstStride, p.loop1DstStride)));
}

ASMVM_INLINE void ResetLoopModePara(DataCopyMVType type) { asmvm::on_vector("SET_COPY_LOOPS", asmvm::copies::direction(type)); }

}  // namespace AscendC
