// Fixpipe, and DataCopy out of L0C.
#pragma once

#include <asmvm/ascendc/constructed.h>
#include <asmvm/ascendc/tensors.h>
#include <asmvm/quant_modes.h>

namespace AscendC {

enum class CO2Layout : uint8_t { NZ, ROW_MAJOR, COLUMN_MAJOR };
enum class ReluMode { NO_RELU, NORMAL_RELU, SCALAR_RELU, VECTOR_RELU };
enum class ClipReluMode { NOCLIP_RELU, CLIP_RELU };

struct FixpipeConfig {
    CO2Layout format;
    bool isToUB = false;
};
inline constexpr FixpipeConfig CFG_NZ{CO2Layout::NZ}, CFG_ROW_MAJOR{CO2Layout::ROW_MAJOR};
inline constexpr FixpipeConfig CFG_COLUMN_MAJOR{CO2Layout::COLUMN_MAJOR};

struct Nz2NdParams {
    uint16_t ndNum = 1, srcNdStride = 0;
    uint32_t dstNdStride = 0;
};

struct Nz2DnParams {
    uint16_t dnNum = 1, srcNzMatrixStride = 0;
    uint32_t dstDnMatrixStride = 0;
    uint16_t srcNzC0Stride = 0;
};

struct FixpipeFieldsV220 {
    uint16_t nSize = 0, mSize = 0, srcStride = 0;
    uint32_t dstStride = 0;
    bool reluEn = false;
    QuantMode_t quantPre = NoQuant;
    uint64_t deqScalar = 0;
    uint16_t ndNum = 1, srcNdStride = 0, dstNdStride = 0;
    uint8_t unitFlag = 0;
    bool isChannelSplit = false;
};
using FixpipeParamsV220 = asmvm::Constructed<FixpipeFieldsV220, 5, 11, 12>;

// The library passes on none of the fields for other kinds of ReLU.
template <CO2Layout Format = CO2Layout::ROW_MAJOR>
struct FixpipeFieldsArch3510 {
    uint16_t nSize = 0, mSize = 0, srcStride = 0;
    uint32_t dstStride = 0;
    QuantMode_t quantPre = NoQuant;
    uint64_t deqScalar = 0;
    bool reluEn = false, subBlockId = false, isChannelSplit = false;
    uint8_t unitFlag = 0, dualDstCtl = 0;
    std::conditional_t<Format == CO2Layout::COLUMN_MAJOR, Nz2DnParams, Nz2NdParams> params;
    ReluMode preReluMode = ReluMode::NO_RELU;
    ClipReluMode preClipReluMode = ClipReluMode::NOCLIP_RELU;
    uint64_t reluScalar = 0, vectorRelu = 0;
};
template <CO2Layout Format = CO2Layout::ROW_MAJOR>
using FixpipeParamsArch3510 = asmvm::Constructed<FixpipeFieldsArch3510<Format>, 4>;
template <CO2Layout Format = CO2Layout::ROW_MAJOR>
using FixpipeParamsC310 = FixpipeParamsArch3510<Format>;

struct DataCopyCO12DstFields {
    uint16_t nSize = 0, mSize = 0;
    uint32_t dstStride = 0;
    uint16_t srcStride = 0;
    QuantMode_t quantPre = NoQuant;
    uint8_t reluPre = 0;
    bool channelSplit = false, nz2ndEn = false;
    uint8_t sid = 0, unitFlag = 0, clipReluPre = 0, eltWiseOp = 0;
};
using DataCopyCO12DstParams = asmvm::Constructed<DataCopyCO12DstFields, 8>;

// 2201 counts the source's stride in fractals, and 3510 in their rows.
ASMVM_INLINE void SetFixpipeNz2ndFlag(uint16_t count, uint16_t from_stride, uint32_t to_stride) {
    using namespace asmvm;
    on_cube("SET_FIX_MATRICES", count, option("src_stride", count > 1 ? from_stride * (has_vector_registers ? 1 : 16) : 0),
            option("dst_stride", to_stride));
}

ASMVM_INLINE void SetFixpipePreQuantFlag(uint64_t word) { asmvm::on_cube("SET_FIX_QUANT", word); }

// The register holds both tables, so to give only that of a ReLU is to put the other at 0.
template <class T, bool IsRelu = false>
ASMVM_INLINE void SetFixPipeConfig(const LocalTensor<T>& table, bool clears_unit_flags = false) {
    using namespace asmvm;
    on_cube("SET_FIX_TABLE", IsRelu || table.memory() != Hardware::FIXBUF ? 0 : table.GetPhyAddr());
    if (clears_unit_flags) on_cube("CLEAR_UNIT_FLAGS", at(static_cast<float*>(asmvm_on_chip("l0c", 0, 0))));
}

template <class T>
ASMVM_INLINE void SetFixPipeConfig(const LocalTensor<T>&, const LocalTensor<T>& table, bool clears_unit_flags = false) {
    SetFixPipeConfig(table, clears_unit_flags);
}

}  // namespace AscendC

namespace asmvm::cube {

using AscendC::CO2Layout;
using AscendC::LocalTensor;

// The operands of FIXPIPE, whichever struct they came in.
struct Drain {
    int64_t m, n, src_stride, dst_stride;
    QuantMode_t mode;
    int relu, channel_split, unit_flag;
    int split = 0;
    bool to_second = false;
};

ASMVM_INLINE uint64_t* fixpipe_buffer() { return static_cast<uint64_t*>(asmvm_on_chip("fb", 0, 0)); }

template <CO2Layout Format, class T, class Sum, class... More>
ASMVM_INLINE void issue(T* dst, Sum* src, const Drain& d, More... more) {
    constexpr const char* layout = Format == CO2Layout::NZ ? "nz" : Format == CO2Layout::ROW_MAJOR ? "nd" : "dn";
    on_cube("FIXPIPE", at(dst), at(src), more..., option("m", d.m), option("n", d.n), option("src_stride", d.src_stride),
            option("dst_stride", d.dst_stride), option("layout", layout), option("relu", d.relu),
            option("channel_split", d.channel_split), option("unit_flag", d.unit_flag));
}

template <CO2Layout Format, class T, class Sum, class... More>
ASMVM_INLINE void deliver(T* dst, Sum* src, const Drain& d, More... more) {
    if (d.split == 1) issue<Format>(dst, src, d, more..., option("split", "rows"));
    else if (d.split) issue<Format>(dst, src, d, more..., option("split", "cols"));
    else if (d.to_second) issue<Format>(dst, src, d, more..., option("to", "vector1"));
    else issue<Format>(dst, src, d, more...);
}

template <CO2Layout Format, class T, class Sum>
ASMVM_INLINE void drain(T* dst, Sum* src, const Drain& d) {
    using Mode = QuantModes<T, Sum>;
    asmvm_assert(d.mode == Mode::plain || d.mode == Mode::scalar || d.mode == Mode::vector,
                 "quantPre must be a mode from the source's type to the destination's");
    if (d.mode == Mode::vector) deliver<Format>(dst, src, d, at(fixpipe_buffer()), option("quant", "vector"));
    else if (d.mode == Mode::scalar) deliver<Format>(dst, src, d, option("quant", "scalar"));
    else deliver<Format>(dst, src, d);
}

// Sets the kept matrices as the library does, and gives the rest.
template <CO2Layout Format, class T>
ASMVM_INLINE Drain prepare(const AscendC::FixpipeParamsV220& p, bool) {
    if constexpr (Format != CO2Layout::NZ) AscendC::SetFixpipeNz2ndFlag(p.ndNum, p.srcNdStride, p.dstNdStride);
    // 3510's library hands the stride on as it is, though its unit there is no longer a block.
    constexpr int64_t unit = Format == CO2Layout::NZ && !has_vector_registers ? 32 / sizeof(T) : 1;
    return {p.mSize, p.nSize, p.srcStride, p.dstStride * unit, p.quantPre, p.reluEn, p.isChannelSplit, p.unitFlag};
}

template <CO2Layout Format, class T>
ASMVM_INLINE Drain prepare(const AscendC::FixpipeParamsArch3510<Format>& p, bool to_ub) {
    static_assert(has_vector_registers || !sizeof(T), "2201 has no FixpipeParamsArch3510");
    if constexpr (Format == CO2Layout::ROW_MAJOR) {
        AscendC::SetFixpipeNz2ndFlag(p.params.ndNum, p.params.srcNdStride, p.params.dstNdStride);
    } else if constexpr (Format == CO2Layout::COLUMN_MAJOR) {
        asmvm_assert(p.params.srcNzC0Stride == 1, "srcNzC0Stride must not be 0, and more than 1 is not modelled");
        AscendC::SetFixpipeNz2ndFlag(p.params.dnNum, p.params.srcNzMatrixStride, p.params.dstDnMatrixStride);
    }
    return {p.mSize, p.nSize, p.srcStride, p.dstStride, p.quantPre, p.reluEn, p.isChannelSplit, p.unitFlag,
            to_ub ? p.dualDstCtl : 0, to_ub && p.subBlockId};
}

template <const AscendC::FixpipeConfig& Config, class T, class Sum, class Params>
ASMVM_INLINE void fixpipe(T* dst, Sum* src, const Params& p, bool has_barrier) {
    const Drain d = prepare<Config.format, T>(p, Config.isToUB);
    // On 3510 the words may be in FB already, where SetFixPipeConfig says.
    asmvm_assert(has_vector_registers || d.mode != QuantModes<T, Sum>::vector,
                 "a vector mode of quantPre needs the Fixpipe that takes cbufWorkspace");
    if (d.mode == QuantModes<T, Sum>::scalar) AscendC::SetFixpipePreQuantFlag(p.deqScalar);
    if (has_barrier) on_cube("pipe_barrier", "FIX");
    drain<Config.format>(dst, src, d);
}

// The words go from L1 to the start of FB, as many at a time as fit.
template <const AscendC::FixpipeConfig& Config, class T, class Sum, class Params>
ASMVM_INLINE void fixpipe_by_table(T* dst, Sum* src, uint64_t* words, const Params& p) {
    constexpr int64_t most = has_vector_registers ? 512 : 256;
    const Drain whole = prepare<Config.format, T>(p, Config.isToUB);
    asmvm_assert(whole.mode == QuantModes<T, Sum>::vector, "the Fixpipe that takes cbufWorkspace needs a vector mode of quantPre");
    on_cube("SET_FIX_TABLE", 0);
    for (int64_t done = 0; done < whole.n; done += most) {
        Drain part = whole;
        part.n = whole.n - done < most ? whole.n - done : most, part.mode = QuantModes<T, Sum>::vector;
        const int64_t skipped = Config.format == CO2Layout::ROW_MAJOR      ? done
                                : Config.format == CO2Layout::COLUMN_MAJOR ? done * whole.dst_stride
                                                                           : done / (sizeof(T) == 1 ? 32 : 16) * whole.dst_stride;
        on_cube("pipe_barrier", "FIX");
        on_cube("COPY", at(fixpipe_buffer()), at(words + done), option("count", (part.n + 15) / 16 * 16));
        on_cube("pipe_barrier", "FIX");
        drain<Config.format>(dst + skipped, src + done * whole.src_stride, part);
    }
}

template <class T, class Sum>
ASMVM_INLINE void copy_out(T* dst, Sum* src, const AscendC::DataCopyCO12DstParams& p) {
    asmvm_assert(p.reluPre < 2, "reluPre must be 0 or 1; the other kinds of ReLU are not modelled");
    const int64_t stride = p.nz2ndEn ? p.dstStride : p.dstStride * (32 / sizeof(T));
    const Drain d{p.mSize, p.nSize, p.srcStride, stride, p.quantPre, p.reluPre, p.channelSplit, p.unitFlag};
    if (p.nz2ndEn) drain<CO2Layout::ROW_MAJOR>(dst, src, d);
    else drain<CO2Layout::NZ>(dst, src, d);
}

}  // namespace asmvm::cube

namespace AscendC {

#define ASMVM_FIXPIPE(Tensor, Params, has_barrier) \
    template <class T, class Sum, const FixpipeConfig& Config = CFG_ROW_MAJOR> \
    ASMVM_INLINE void Fixpipe(const Tensor<T>& dst, const LocalTensor<Sum>& src, const Params& params) { \
        asmvm::cube::fixpipe<Config>(dst.start, src.start, params, has_barrier); \
    } \
    template <class T, class Sum, const FixpipeConfig& Config = CFG_ROW_MAJOR> \
    ASMVM_INLINE void Fixpipe(const Tensor<T>& dst, const LocalTensor<Sum>& src, const LocalTensor<uint64_t>& words, \
                              const Params& params) { \
        asmvm::cube::fixpipe_by_table<Config>(dst.start, src.start, words.start, params); \
    }
ASMVM_FIXPIPE(GlobalTensor, FixpipeParamsV220, true)
ASMVM_FIXPIPE(LocalTensor, FixpipeParamsV220, asmvm::has_vector_registers)
ASMVM_FIXPIPE(GlobalTensor, FixpipeParamsArch3510<Config.format>, true)
ASMVM_FIXPIPE(LocalTensor, FixpipeParamsArch3510<Config.format>, true)
#undef ASMVM_FIXPIPE

template <class T, class Sum>
ASMVM_INLINE void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<Sum>& src, const DataCopyCO12DstParams& params) {
    asmvm::cube::copy_out(dst.start, src.start, params);
}

template <class T, class Sum>
ASMVM_INLINE void DataCopy(const LocalTensor<T>& dst, const LocalTensor<Sum>& src, const DataCopyCO12DstParams& params) {
    asmvm::cube::copy_out(dst.start, src.start, params);
}

}  // namespace AscendC
