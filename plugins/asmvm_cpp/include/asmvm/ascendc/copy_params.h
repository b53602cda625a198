// The structures that describe a copy.
#pragma once

#include <asmvm/ascendc/constructed.h>
#include <asmvm/intrinsics/copies.h>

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

struct DataCopyExtFields {
    uint16_t blockCount = 1;
    uint32_t blockLen = 0;
    asmvm::Field<uint32_t, int64_t> srcStride = 0, dstStride = 0;
    uint32_t rsv = 0;
};
using DataCopyExtParams = asmvm::Constructed<DataCopyExtFields, 5>;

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

struct Nd2NzFields {
    uint16_t ndNum = 0, nValue = 0;
    asmvm::Field<uint16_t, uint32_t> dValue = 0;
    asmvm::Field<uint16_t, uint64_t> srcNdMatrixStride = 0, srcDValue = 0;
    uint16_t dstNzC0Stride = 0, dstNzNStride = 0;
    asmvm::Field<uint16_t, uint32_t> dstNzMatrixStride = 0;
};
using Nd2NzParams = asmvm::Constructed<Nd2NzFields, 8>;

struct Dn2NzFields {
    uint16_t dnNum = 0, nValue = 0;
    uint32_t dValue = 0;
    uint64_t srcDnMatrixStride = 0, srcDValue = 0;
    uint16_t dstNzC0Stride = 0, dstNzNStride = 0;
    uint32_t dstNzMatrixStride = 0;
};
using Dn2NzParams = asmvm::Constructed<Dn2NzFields, 8>;

struct Nz2NdFieldsFull {
    uint16_t ndNum = 1, nValue = 0, dValue = 0, srcNdMatrixStride = 1, srcNStride = 0, dstDStride = 0, dstNdMatrixStride = 1;
};
using Nz2NdParamsFull = asmvm::Constructed<Nz2NdFieldsFull, 7>;

constexpr int32_t K_MAX_DIM = 8;
struct SliceInfo {
    ASMVM_INLINE SliceInfo() : SliceInfo(0, 31, 0, 32) {}
    ASMVM_INLINE SliceInfo(uint32_t first, uint32_t last, uint32_t gap, uint32_t blocks, uint32_t extent = 0)
        : startIndex(first), endIndex(last), stride(gap), burstLen(blocks), shapeValue(extent) {}
    uint32_t startIndex, endIndex, stride, burstLen, shapeValue;
};

struct CopyRepeatParams {
    uint16_t dstStride = 0, srcStride = 0, dstRepeatSize = 8, srcRepeatSize = 8;
};

enum class DataCopyMVType : uint8_t { UB_TO_OUT, OUT_TO_UB };
struct LoopModeParams {
    uint32_t loop1Size = 0, loop2Size = 0;
    uint64_t loop1SrcStride = 0, loop1DstStride = 0, loop2SrcStride = 0, loop2DstStride = 0;
};

struct NdDmaConfig {
    static constexpr uint16_t unsetPad = 0xffff;
    bool isNearestValueMode = false;
    uint16_t loopLpSize = unsetPad, loopRpSize = unsetPad;
    bool ascOptimize = false;
};
inline constexpr NdDmaConfig kDefaultNdDmaConfig, kDefaultMultiCopyConfig;
// The innermost axis comes first.
template <uint8_t Axes>
struct MultiCopyLoopInfo {
    uint64_t loopSrcStride[Axes] = {};
    uint32_t loopDstStride[Axes] = {}, loopSize[Axes] = {};
    uint8_t loopLpSize[Axes] = {}, loopRpSize[Axes] = {};
};
template <class T, uint8_t Axes>
struct MultiCopyParams {
    MultiCopyLoopInfo<Axes> loopInfo;
    T constantValue;
};
using MultiCopyConfig = NdDmaConfig;
template <uint8_t Axes> using NdDmaLoopInfo = MultiCopyLoopInfo<Axes>;
template <class T, uint8_t Axes> using NdDmaParams = MultiCopyParams<T, Axes>;

enum class BlockMode : uint8_t {
    BLOCK_MODE_NORMAL, BLOCK_MODE_MATRIX, BLOCK_MODE_VECTOR, BLOCK_MODE_SMALL_CHANNEL, BLOCK_MODE_DEPTHWISE
};
enum class DeqScale : uint8_t { DEQ_NONE, DEQ, VDEQ, DEQ8, VDEQ8, DEQ16, VDEQ16 };
struct DataCopyEnhancedParams {
    BlockMode blockMode = BlockMode::BLOCK_MODE_NORMAL;
    DeqScale deqScale = DeqScale::DEQ_NONE;
    uint64_t deqValue = 0;
    uint8_t sidStoreMode = 0;
    bool isRelu = false;
    pad_t padMode = PAD_NONE;
    uint64_t padValue = 0, deqTensorAddr = 0;
};

}  // namespace AscendC
