// The cube's calls whose parameters are packed as the hardware takes them.
#pragma once

#include <asmvm/ascendc/cube/mmad.h>

// Set and Get for `width` bits of `word`, from bit `low`.
#define ASMVM_FIELD(Name, Type, word, low, width) \
    ASMVM_INLINE void Set##Name(Type value) { \
        constexpr uint64_t mask = ~0ull >> (64 - width) << low; \
        word = (word & ~mask) | (uint64_t(value) << low & mask); \
    } \
    ASMVM_INLINE Type Get##Name() const { return word >> low & ~0ull >> (64 - width); }

namespace AscendC {

struct Load2DBitModeParam {
    Load2DBitModeParam() = default;
    ASMVM_INLINE Load2DBitModeParam(const LoadData2DParamsV2& p) {
        SetMStartPosition(p.mStartPosition), SetKStartPosition(p.kStartPosition), SetMStep(p.mStep), SetKStep(p.kStep);
        SetSrcStride(p.srcStride), SetDstStride(p.dstStride), SetIfTranspose(p.ifTranspose);
    }
    ASMVM_FIELD(Config0, uint64_t, first, 0, 64)
    ASMVM_FIELD(MStartPosition, uint32_t, first, 0, 16)
    ASMVM_FIELD(KStartPosition, uint32_t, first, 16, 16)
    ASMVM_FIELD(MStep, uint16_t, first, 32, 8)
    ASMVM_FIELD(KStep, uint16_t, first, 40, 8)
    ASMVM_FIELD(Config1, uint64_t, second, 0, 64)
    ASMVM_FIELD(SrcStride, int32_t, second, 0, 16)
    ASMVM_FIELD(DstStride, uint16_t, second, 16, 16)
    ASMVM_FIELD(IfTranspose, bool, transposes, 0, 1)
    uint64_t first = 0, second = 0, transposes = 0;
};

struct Load3DBitModeParam {
    Load3DBitModeParam() = default;
    template <class T>
    ASMVM_INLINE Load3DBitModeParam(const LoadData3DFieldsV2<T>& p) {
        SetKExtension(p.kExtension), SetMExtension(p.mExtension), SetKStartPt(p.kStartPt), SetMStartPt(p.mStartPt);
        SetStrideW(p.strideW), SetStrideH(p.strideH), SetFilterW(p.filterW), SetFilterH(p.filterH);
        SetDilationFilterW(p.dilationFilterW), SetDilationFilterH(p.dilationFilterH);
        SetFilterSizeW(p.filterSizeW), SetFilterSizeH(p.filterSizeH);
        SetTranspose(p.enTranspose), SetFMatrixCtrl(p.fMatrixCtrl), SetChannelSize(p.channelSize);
    }
    ASMVM_FIELD(Config0, uint64_t, first, 0, 64)
    ASMVM_FIELD(KExtension, uint16_t, first, 0, 16)
    ASMVM_FIELD(MExtension, uint16_t, first, 16, 16)
    ASMVM_FIELD(KStartPt, uint16_t, first, 32, 16)
    ASMVM_FIELD(MStartPt, uint16_t, first, 48, 16)
    ASMVM_FIELD(Config1, uint64_t, second, 0, 64)
    ASMVM_FIELD(StrideW, uint8_t, second, 0, 6)
    ASMVM_FIELD(StrideH, uint8_t, second, 6, 6)
    ASMVM_FIELD(FilterW, uint8_t, second, 12, 8)
    ASMVM_FIELD(FilterH, uint8_t, second, 20, 8)
    ASMVM_FIELD(DilationFilterW, uint8_t, second, 28, 8)
    ASMVM_FIELD(DilationFilterH, uint8_t, second, 36, 8)
    ASMVM_FIELD(FilterSizeW, bool, second, 44, 1)
    ASMVM_FIELD(FilterSizeH, bool, second, 45, 1)
    ASMVM_FIELD(Transpose, bool, second, 46, 1)
    ASMVM_FIELD(FMatrixCtrl, bool, second, 47, 1)
    ASMVM_FIELD(ChannelSize, uint16_t, second, 48, 16)
    uint64_t first = 0, second = 0;
};

struct SetFMatrixBitModeParams {
    SetFMatrixBitModeParams() = default;
    // The library leaves `padList` out.
    template <class T>
    ASMVM_INLINE SetFMatrixBitModeParams(const LoadData3DFieldsV2<T>& p) { SetL1H(p.l1H), SetL1W(p.l1W); }
    ASMVM_FIELD(Config0, uint64_t, word, 0, 64)
    ASMVM_FIELD(L1H, uint16_t, word, 0, 16)
    ASMVM_FIELD(L1W, uint16_t, word, 16, 16)
    ASMVM_FIELD(Margins, uint32_t, word, 32, 32)
    ASMVM_INLINE void SetPadList(const uint8_t sides[4]) { SetMargins(sides[0] | sides[1] << 8 | sides[2] << 16 | sides[3] << 24); }
    uint64_t word = 0;
};

struct MmadBitModeParams {
    MmadBitModeParams() = default;
    ASMVM_INLINE MmadBitModeParams(const MmadParams& p) {
        SetM(p.m), SetK(p.k), SetN(p.n), SetUnitFlag(p.unitFlag), SetDisableGemv(p.disableGemv);
        SetCmatrixSource(p.cmatrixSource), SetCmatrixInitVal(p.cmatrixInitVal);
    }
    // This serves the forms of Mmad that take no bias.
    ASMVM_INLINE operator MmadParams() const {
        MmadParams p(GetM(), GetN(), GetK(), GetUnitFlag(), GetCmatrixSource(), GetCmatrixInitVal());
        p.disableGemv = GetDisableGemv();
        return p;
    }
    ASMVM_FIELD(Config0, uint64_t, word, 0, 64)
    ASMVM_FIELD(M, uint16_t, word, 0, 12)
    ASMVM_FIELD(K, uint16_t, word, 12, 12)
    ASMVM_FIELD(N, uint16_t, word, 24, 12)
    ASMVM_FIELD(UnitFlag, uint8_t, word, 55, 2)
    ASMVM_FIELD(DisableGemv, bool, word, 61, 1)
    ASMVM_FIELD(CmatrixSource, bool, word, 62, 1)
    ASMVM_FIELD(CmatrixInitVal, bool, word, 63, 1)
    uint64_t word = 0;
};
#undef ASMVM_FIELD

template <TPosition Dst, TPosition Src, class T>
ASMVM_INLINE void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const Load2DBitModeParam& p) {
    LoadData(dst, src, LoadData2DParamsV2(p.GetMStartPosition(), p.GetKStartPosition(), p.GetMStep(), p.GetKStep(),
                                          int16_t(p.GetSrcStride()), p.GetDstStride(), p.GetIfTranspose(), 0));
}

template <TPosition Dst, TPosition Src, class T>
ASMVM_INLINE void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const Load3DBitModeParam& packed) {
    LoadData3DParamsV2<T> p;
    p.kExtension = packed.GetKExtension(), p.mExtension = packed.GetMExtension();
    p.kStartPt = packed.GetKStartPt(), p.mStartPt = packed.GetMStartPt();
    p.strideW = packed.GetStrideW(), p.strideH = packed.GetStrideH();
    p.filterW = packed.GetFilterW(), p.filterH = packed.GetFilterH();
    p.dilationFilterW = packed.GetDilationFilterW(), p.dilationFilterH = packed.GetDilationFilterH();
    p.filterSizeW = packed.GetFilterSizeW(), p.filterSizeH = packed.GetFilterSizeH();
    p.channelSize = packed.GetChannelSize(), p.enTranspose = packed.GetTranspose(), p.fMatrixCtrl = packed.GetFMatrixCtrl();
    asmvm::cube::load_windows(dst, src, p);
}

ASMVM_INLINE void SetFmatrix(const SetFMatrixBitModeParams& p, const FmatrixMode& mode) {
    const uint32_t sides = p.GetMargins();
    const uint8_t margins[] = {uint8_t(sides), uint8_t(sides >> 8), uint8_t(sides >> 16), uint8_t(sides >> 24)};
    SetFmatrix(p.GetL1H(), p.GetL1W(), margins, mode);
}

// The library clears the caller's `cmatrixInitVal`, and leaves it to `cmatrixSource` whether the bias counts.
#define ASMVM_MMAD(name, has_scales) \
    template <class T, class A, class B, class Bias> \
    ASMVM_INLINE void name(const LocalTensor<T>& c, const LocalTensor<A>& a, const LocalTensor<B>& b, \
                           const LocalTensor<Bias>& bias, MmadBitModeParams& p) { \
        p.SetCmatrixInitVal(false); \
        if (p.GetCmatrixSource()) asmvm::cube::mmad<has_scales>(c, a, b, bias, p); \
        else asmvm::cube::mmad<has_scales>(c, a, b, p); \
    }
ASMVM_MMAD(Mmad, false)
ASMVM_MMAD(MmadMx, true)
#undef ASMVM_MMAD

}  // namespace AscendC
