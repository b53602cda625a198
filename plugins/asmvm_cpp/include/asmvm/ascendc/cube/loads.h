// LoadData in its forms, and Fill.
#pragma once

#include <asmvm/ascendc/constructed.h>
#include <asmvm/ascendc/copies.h>

namespace AscendC {

constexpr int32_t PAD_SIZE = 4;

struct LoadData2DFields {
    uint16_t startIndex = 0;
    uint8_t repeatTimes = 0;
    uint16_t srcStride = 0;
    uint8_t sid = 0;
    uint16_t dstGap = 0;
    bool ifTranspose = false;
    uint8_t addrMode = 0;
};
using LoadData2DParams = asmvm::Constructed<LoadData2DFields, 7>;
using LoadData2dParams = LoadData2DParams;

struct LoadData2DFieldsV2 {
    uint32_t mStartPosition = 0, kStartPosition = 0;
    uint16_t mStep = 0, kStep = 0;
    int32_t srcStride = 0;
    uint16_t dstStride = 0;
    bool ifTranspose = false;
    uint8_t sid = 0;
};
using LoadData2DParamsV2 = asmvm::Constructed<LoadData2DFieldsV2, 8>;

struct LoadData2DMxParams {
    uint16_t xStartPosition = 0, yStartPosition = 0;
    uint8_t xStep = 0, yStep = 0;
    uint16_t srcStride = 0, dstStride = 0;
};

// Its start and source stride count squares, and those of the next one count fractals.
struct LoadData2dTransposeFields {
    uint16_t startIndex = 0;
    uint8_t repeatTimes = 0;
    uint16_t srcStride = 0, dstGap = 0, dstFracGap = 0;
    uint8_t addrMode = 0;
};
using LoadData2dTransposeParams = asmvm::Constructed<LoadData2dTransposeFields, 5, 6>;

struct LoadData2dTransposeFieldsV2 {
    uint16_t startIndex = 0;
    uint8_t repeatTimes = 0;
    uint16_t srcStride = 0, dstGap = 0, dstFracGap = 0, srcFracGap = 0;
    uint8_t addrMode = 0;
};
using LoadData2dTransposeParamsV2 = asmvm::Constructed<LoadData2dTransposeFieldsV2, 6, 7>;

}  // namespace AscendC

namespace asmvm::cube {

// An array that can also be initialised from a pointer, as the first field of an aggregate.
struct Margins {
    Margins() = default;
    ASMVM_INLINE Margins(const uint8_t* from) : sides{from[0], from[1], from[2], from[3]} {}
    ASMVM_INLINE operator uint8_t*() { return sides; }
    ASMVM_INLINE operator const uint8_t*() const { return sides; }
    uint8_t sides[4] = {};
};

}  // namespace asmvm::cube

namespace AscendC {

template <class T>
struct LoadData3DFieldsV1 {
    asmvm::cube::Margins padList;
    uint16_t l1H = 0, l1W = 0, c1Index = 0;
    uint8_t fetchFilterW = 0, fetchFilterH = 0;
    int16_t leftTopW = 0, leftTopH = 0;
    uint8_t strideW = 0, strideH = 0, filterW = 0, filterH = 0, dilationFilterW = 0, dilationFilterH = 0;
    uint8_t jumpStride = 0, repeatMode = 0, repeatTime = 0, cSize = 0;
    T padValue = {};
};
template <class T>
using LoadData3DParamsV1 = asmvm::Constructed<LoadData3DFieldsV1<T>, 19>;

template <class T>
struct LoadData3DFieldsV2 {
    asmvm::cube::Margins padList;
    uint16_t l1H = 0, l1W = 0, channelSize = 0, kExtension = 0, mExtension = 0, kStartPt = 0, mStartPt = 0;
    uint8_t strideW = 1, strideH = 1, filterW = 1, filterH = 1, dilationFilterW = 1, dilationFilterH = 1;
    bool enTranspose = false, enSmallK = false;
    T padValue = {};
    bool filterSizeW = false, filterSizeH = false, fMatrixCtrl = false;
};
template <class T>
using LoadData3DParamsV2 = asmvm::Constructed<LoadData3DFieldsV2<T>, 17, 20>;

// The same, with the extents packed in 16 bits each and the filter's figures in 8.
struct LoadData3DFieldsV2Pro {
    uint16_t channelSize = 0;
    bool enTranspose = false, enSmallK = false, filterSizeW = false, filterSizeH = false, fMatrixCtrl = false;
    uint64_t extConfig = 0, filterConfig = 0x010101010101;
};
using LoadData3DParamsV2Pro = asmvm::Constructed<LoadData3DFieldsV2Pro, 8>;

struct IsResetLoad3dConfig {
    bool isSetFMatrix = true, isSetPadding = true;
};
inline constexpr IsResetLoad3dConfig IS_RESER_LOAD3D_DEFAULT_CONFIG;

enum class FmatrixMode : uint8_t { FMATRIX_LEFT, FMATRIX_RIGHT };

struct LoadDataRepeatParam {
    uint16_t repeatStride = 0;
    uint8_t repeatTime = 1, repeatMode = 0;
};

struct LoadDataRepeatParamWithStride {
    uint16_t repeatStride = 0;
    uint8_t repeatTime = 1, repeatMode = 0;
    uint16_t dstStride = 0;
};

template <class T>
struct InitConstValueParams {
    InitConstValueParams() = default;
    ASMVM_INLINE InitConstValueParams(uint16_t runs, uint16_t blocks, uint16_t gap, T value)
        : repeatTimes(runs), blockNum(blocks), dstGap(gap), initValue(value) {}
    ASMVM_INLINE InitConstValueParams(uint16_t runs, T value) : repeatTimes(runs), initValue(value) {}
    uint16_t repeatTimes = 0, blockNum = 0, dstGap = 0;
    T initValue = {};
};

}  // namespace AscendC

namespace asmvm::cube {

using AscendC::Hardware;
using AscendC::LocalTensor;

// In a memory that no tensor can be in.
ASMVM_INLINE auto bytes_of(const char* memory, uint64_t address = 0) {
    return at(static_cast<uint8_t*>(asmvm_on_chip(memory, address, 0)));
}

template <class T>
ASMVM_INLINE auto nibbles() { return only_if<is_nibble<T>>(option("nibbles", 1)); }

template <class Dst, class Src>
ASMVM_INLINE void load_line(const Dst& dst, const Src& src, const AscendC::LoadData2DParams& p, int64_t start, bool transposes,
                            bool descends = false) {
    on_cube("LOAD2D", stored_at(dst), stored_at(src), option("start", start), option("repeat", p.repeatTimes),
            option("src_stride", p.srcStride), option("dst_gap", p.dstGap), option("transpose", transposes),
            option("descending", descends));
}

template <class Dst, class Src>
ASMVM_INLINE void load_block(const Dst& dst, const Src& src, const AscendC::LoadData2DParamsV2& p, bool transposes) {
    on_cube("LOAD2D_V2", stored_at(dst), stored_at(src), option("m_start", p.mStartPosition), option("k_start", p.kStartPosition),
            option("m_step", p.mStep), option("k_step", p.kStep), option("src_stride", p.srcStride),
            option("dst_stride", p.dstStride), option("transpose", transposes), nibbles<typename Dst::PrimType>());
}

// What 3510's library makes of the older form, which is not quite what 2201 does with it.
ASMVM_INLINE AscendC::LoadData2DParamsV2 as_block(const AscendC::LoadData2DParams& p, uint16_t height) {
    return {0, p.startIndex, height, p.repeatTimes, int16_t(p.srcStride), p.dstGap + 1, false, 0};
}

template <class T>
ASMVM_INLINE void load_squares(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                               const AscendC::LoadData2dTransposeParamsV2& p, int64_t unit) {
    on_cube("LOAD2D_TRANSPOSE", stored_at(dst), stored_at(src), option("start", p.startIndex * unit), option("repeat", p.repeatTimes),
            option("src_stride", p.srcStride * unit), option("dst_gap", p.dstGap), option("src_fractal_gap", p.srcFracGap),
            option("dst_fractal_gap", p.dstFracGap), nibbles<T>());
}

template <class T, class U>
ASMVM_INLINE void load_windows(const LocalTensor<T>& dst, const LocalTensor<T>& src, const AscendC::LoadData3DParamsV2<U>& p) {
    // With whole groups of channels and no transposing, a pair of 4-bit elements moves as its byte does.
    constexpr uint32_t per = elements_in<T>;
    if (per > 1 && (p.channelSize % 64 || p.enTranspose)) asmvm_not_modelled("a transposed or partial group of 4-bit channels");
    const auto filter = list(p.filterH + 256 * p.filterSizeH, p.filterW + 256 * p.filterSizeW);
    const auto load = [&](const char* side) __attribute__((always_inline)) {
        on_cube("LOAD3D", stored_at(dst), stored_at(src), option("channels", p.channelSize / per), option("m", p.mExtension),
                option("k", (p.kExtension + per - 1) / per), option("m_start", p.mStartPt), option("k_start", p.kStartPt / per),
                option("filter", filter), option("stride", list(p.strideH, p.strideW)),
                option("dilation", list(p.dilationFilterH, p.dilationFilterW)), option("transpose", p.enTranspose),
                option("side", side));
    };
    if (p.fMatrixCtrl) load("right");
    else load("left");
}

template <class Params>
ASMVM_INLINE void set_repeat(const Params& p) {
    if (p.repeatMode) on_cube("SET_LOAD3D_REPEAT", p.repeatTime, option("stride", p.repeatStride), option("along", "k"));
    else on_cube("SET_LOAD3D_REPEAT", p.repeatTime, option("stride", p.repeatStride));
}

}  // namespace asmvm::cube

namespace AscendC {

template <class T>
ASMVM_INLINE void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData2DParams& p) {
    using namespace asmvm::cube;
    // The library ignores `ifTranspose` for int4b_t.
    if constexpr (!asmvm::has_vector_registers) load_line(dst, src, p, p.startIndex, p.ifTranspose && !asmvm::is_nibble<T>);
    else if (p.ifTranspose && dst.memory() == Hardware::L0B) load_line(dst, src, p, 0, true);
    else load_block(dst, src, as_block(p, 1), p.ifTranspose);
}

template <class T>
ASMVM_INLINE void LoadData(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const LoadData2DParams& p) {
    using namespace asmvm::cube;
    if constexpr (asmvm::has_vector_registers) load_block(dst, src, as_block(p, uint8_t(p.srcStride)), false);
    else load_line(dst, src, p, p.startIndex, false, p.addrMode && dst.memory() == Hardware::L1);
}

template <class T>
ASMVM_INLINE void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData2DParamsV2& p) {
    asmvm::cube::load_block(dst, src, p, p.ifTranspose);
}

template <class T>
ASMVM_INLINE void LoadData(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const LoadData2DParamsV2& p) {
    asmvm::cube::load_block(dst, src, p, false);
}

// The library ignores `addrMode` in both.
template <class T>
ASMVM_INLINE void LoadDataWithTranspose(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                                        const LoadData2dTransposeParams& p) {
    asmvm::cube::load_squares(dst, src, {p.startIndex, p.repeatTimes, p.srcStride, p.dstGap, p.dstFracGap, 0},
                              sizeof(T) == 2 ? 1 : 2 * asmvm::elements_in<T>);
}

template <class T>
ASMVM_INLINE void LoadDataWithTranspose(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                                        const LoadData2dTransposeParamsV2& p) {
    static_assert(asmvm::has_vector_registers || !sizeof(T), "2201 has no LoadData2dTransposeParamsV2");
    asmvm::cube::load_squares(dst, src, p, 1);
}

ASMVM_INLINE void SetFmatrix(uint16_t height, uint16_t width, const uint8_t margins[4], const FmatrixMode& mode) {
    using namespace asmvm;
    const auto pad = option("pad", list(margins[0], margins[1], margins[2], margins[3]));
    if (mode == FmatrixMode::FMATRIX_RIGHT) on_cube("SET_LOAD3D_MAP", height, width, pad, option("side", "right"));
    else on_cube("SET_LOAD3D_MAP", height, width, pad);
}

// 3510's library keeps only 16 bits, even of a wider value.
template <class T>
ASMVM_INLINE void SetLoadDataPaddingValue(T value) {
    if (asmvm::is_nibble<T> && asmvm::copies::bits_of(value)) asmvm_not_modelled("padding of 4-bit elements with other than 0");
    const uint32_t bits = asmvm::copies::bits_of(value) * (sizeof(T) == 1 ? 0x101 : 1);
    asmvm::on_cube("SET_LOAD3D_PADDING", asmvm::has_vector_registers ? uint16_t(bits) : bits);
}

ASMVM_INLINE void SetLoadDataBoundary(uint32_t address) { asmvm::on_cube("SET_LOAD3D_BOUNDARY", address); }
ASMVM_INLINE void SetLoadDataRepeat(const LoadDataRepeatParam& p) { asmvm::cube::set_repeat(p); }

ASMVM_INLINE void SetLoadDataRepeatWithStride(const LoadDataRepeatParamWithStride& p) {
    asmvm::cube::set_repeat(p);
    asmvm::on_cube("SET_LOAD3D_PITCH", p.dstStride);
}

template <class T, const IsResetLoad3dConfig& Sets = IS_RESER_LOAD3D_DEFAULT_CONFIG, class U = T>
ASMVM_INLINE void LoadDataWithStride(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData3DParamsV2<U>& p) {
    if constexpr (Sets.isSetFMatrix) SetFmatrix(p.l1H, p.l1W, p.padList, FmatrixMode::FMATRIX_LEFT);
    if constexpr (Sets.isSetPadding) SetLoadDataPaddingValue(p.padValue);
    asmvm::cube::load_windows(dst, src, p);
}

template <class T, const IsResetLoad3dConfig& Sets = IS_RESER_LOAD3D_DEFAULT_CONFIG, class U = T>
ASMVM_INLINE void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData3DParamsV2<U>& p) {
    if constexpr (asmvm::has_vector_registers)
        asmvm::on_cube("SET_LOAD3D_PITCH", ((p.enTranspose ? p.kExtension : p.mExtension) + 15) / 16);
    LoadDataWithStride<T, Sets>(dst, src, p);
}

template <class T>
ASMVM_INLINE void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData3DParamsV2Pro& packed) {
    LoadData3DParamsV2<T> p;
    const uint64_t extents = packed.extConfig, filter = packed.filterConfig;
    p.kExtension = extents, p.mExtension = extents >> 16, p.kStartPt = extents >> 32, p.mStartPt = extents >> 48;
    p.strideW = filter, p.strideH = filter >> 8, p.filterW = filter >> 16, p.filterH = filter >> 24;
    p.dilationFilterW = filter >> 32, p.dilationFilterH = filter >> 40;
    p.channelSize = packed.channelSize, p.enTranspose = packed.enTranspose, p.fMatrixCtrl = packed.fMatrixCtrl;
    p.filterSizeW = packed.filterSizeW, p.filterSizeH = packed.filterSizeH;
    asmvm::cube::load_windows(dst, src, p);
}

template <class T>
ASMVM_INLINE void Fill(const LocalTensor<T>& dst, const InitConstValueParams<typename LocalTensor<T>::PrimType>& p) {
    using namespace asmvm;
    const auto runs = option("repeat", p.repeatTimes), blocks = option("blocks", p.blockNum), gap = option("gap", p.dstGap);
    if (dst.memory() == Hardware::L1) on_cube("FILL_L1", at(dst), p.initValue, runs, blocks, gap);
    else on_cube("FILL_L0", at(dst), p.initValue, runs, blocks, gap);
}

template <class T>
ASMVM_INLINE void InitConstValue(const LocalTensor<T>& dst, const InitConstValueParams<typename LocalTensor<T>::PrimType>& p) {
    Fill(dst, p);
}

template <class T, const IsResetLoad3dConfig& = IS_RESER_LOAD3D_DEFAULT_CONFIG, class U = T>
ASMVM_INLINE void LoadData(const LocalTensor<T>&, const LocalTensor<T>&, const LoadData3DParamsV1<U>&) {
    asmvm_not_modelled("LoadData with LoadData3DParamsV1, which neither 2201 nor 3510 has,");
}

template <class T, class U = T>
ASMVM_INLINE void LoadData(const LocalTensor<U>& dst, const LocalTensor<T>& src, const LocalTensor<fp8_e8m0_t>& scales,
                           const LoadData2DParamsV2& p, const LoadData2DMxParams& mx) {
    using namespace asmvm;
    cube::load_block(dst, src, p, p.ifTranspose);
    const auto load = [&](const char* memory) __attribute__((always_inline)) {
        on_cube("LOAD2D_MX", cube::bytes_of(memory, dst.GetPhyAddr() / 16), stored_at(scales),
                option("x_start", mx.xStartPosition), option("y_start", mx.yStartPosition), option("x_step", mx.xStep),
                option("y_step", mx.yStep), option("src_stride", mx.srcStride), option("dst_stride", mx.dstStride));
    };
    if (!mx.xStep || !mx.yStep) return;
    if (dst.memory() == Hardware::L0A) load("l0a_mx");
    else load("l0b_mx");
}

}  // namespace AscendC
