// Conversions, and the scale that some of them apply.
#pragma once

#include <asmvm/ascendc/vectors/mask.h>

namespace asmvm {

template <class Use>
ASMVM_INLINE void with_rounding(AscendC::RoundMode mode, const Use& use) {
    with_word(mode, use, "none", "rint", "floor", "ceil", "round", "trunc", "odd");
}

// Calls `use` with the mnemonic and operands of Cast.
template <class T, class U, class Use>
ASMVM_INLINE void convert(const AscendC::LocalTensor<T>& dst, const AscendC::LocalTensor<U>& src, AscendC::RoundMode mode,
                          const Use& use) {
    using AscendC::int4b_t;
    with_rounding(mode, [&](Word word) {
        if constexpr (std::is_same_v<T, int4b_t> && std::is_same_v<U, half>) {
            use("VCAST_TO_I4", at(dst.template ReinterpretCast<uint8_t>()), at(src), word);
        } else if constexpr (std::is_same_v<T, half> && std::is_same_v<U, int4b_t>) {
            use("VCAST_FROM_I4", at(dst), at(src.template ReinterpretCast<uint8_t>()), word);
        } else {
            use("VCAST", at(dst), at(src), word);
        }
    });
}

// Calls `use` with the mnemonic and operands of CastDequant.
template <bool ByLane, bool ToHighHalf, class T, class U, class Use>
ASMVM_INLINE void dequantize(const AscendC::LocalTensor<T>& dst, const AscendC::LocalTensor<U>& src, const Use& use) {
    const auto part = option("half", Word{ToHighHalf ? "high" : "low"});
    if constexpr (sizeof(U) == sizeof(int32_t)) use("VCAST", at(dst), at(src));
    else if constexpr (!ByLane) use("VDEQ", at(dst), at(src), part);
    else use("VDEQ", at(dst), at(src), scale_table(), part);
}

}  // namespace asmvm

namespace AscendC {

template <class T, class U>
ASMVM_INLINE void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, RoundMode mode, uint32_t count) {
    asmvm::convert(dst, src, mode, [&](const char* mnemonic, auto... operands) { asmvm::counted(mnemonic, count, operands...); });
}
template <class T, class U, bool SetsMask = true, class Mask>
ASMVM_INLINE void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, RoundMode mode, Mask mask, uint8_t repeats,
                       const UnaryRepeatParams& strides) {
    asmvm::convert(dst, src, mode, [&](const char* mnemonic, auto... operands) {
        asmvm::masked<SetsMask>(mnemonic, mask, repeats, operands..., asmvm::strides(strides));
    });
}

template <class T, RoundMode Mode>
ASMVM_INLINE void Truncate(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count) {
    asmvm::with_rounding(Mode, [&](asmvm::Word word) { asmvm::counted("VTRUNC", count, asmvm::at(dst), asmvm::at(src), word); });
}

constexpr uint8_t VDEQ_TENSOR_SIZE = 16;

struct VdeqInfo {
    float vdeqScale[VDEQ_TENSOR_SIZE] = {};
    int16_t vdeqOffset[VDEQ_TENSOR_SIZE] = {};
    bool vdeqSignMode[VDEQ_TENSOR_SIZE] = {};

    VdeqInfo() = default;
    ASMVM_INLINE VdeqInfo(const float* scales, const int16_t* offsets, const bool* signs) {
        for (int i = 0; i < VDEQ_TENSOR_SIZE; ++i) {
            vdeqScale[i] = scales[i], vdeqOffset[i] = offsets[i], vdeqSignMode[i] = signs[i];
        }
    }
};

ASMVM_INLINE uint64_t MakeDeqScaleConfig(float scale, int16_t offset, bool is_signed) {
    return __builtin_bit_cast(uint32_t, scale) | (offset & 0x1ffull) << 37 | uint64_t(is_signed) << 46;
}

ASMVM_INLINE void SetDeqScale(half scale) { asmvm::on_vector("SET_DEQ_SCALE", scale); }
ASMVM_INLINE void SetDeqScale(float scale, int16_t offset, bool is_signed) {
    asmvm::on_vector("SET_DEQ_SCALE", asmvm::option("word", MakeDeqScaleConfig(scale, offset, is_signed)));
}
template <class T>
ASMVM_INLINE void SetDeqScale(const LocalTensor<T>& table, const VdeqInfo& info) {
    if constexpr (asmvm::ON_VECTOR) {
        for (int i = 0; i < VDEQ_TENSOR_SIZE; ++i) {
            table.SetValue(i, MakeDeqScaleConfig(info.vdeqScale[i], info.vdeqOffset[i], info.vdeqSignMode[i]));
        }
        asmvm_keep(asmvm::SCALE_TABLE, uint64_t(table.GetPhyAddr()) / 32);
    }
}

#define ASMVM_DEQUANTIZE(Name)                                                                                         \
    template <class T, class U, bool ByLane = true, bool ToHighHalf = true>                                            \
    ASMVM_INLINE void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src, uint32_t count) {                     \
        asmvm::dequantize<ByLane, ToHighHalf>(dst, src, [&](const char* mnemonic, auto... operands) {                  \
            asmvm::counted(mnemonic, count, operands...);                                                              \
        });                                                                                                            \
    }                                                                                                                  \
    template <class T, class U, bool SetsMask = true, bool ByLane = true, bool ToHighHalf = true, class Mask>          \
    ASMVM_INLINE void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src, Mask mask, uint8_t repeats,           \
                           const UnaryRepeatParams& strides) {                                                         \
        asmvm::dequantize<ByLane, ToHighHalf>(dst, src, [&](const char* mnemonic, auto... operands) {                  \
            asmvm::masked<SetsMask>(mnemonic, mask, repeats, operands..., asmvm::strides(strides));                    \
        });                                                                                                            \
    }
ASMVM_DEQUANTIZE(CastDequant) ASMVM_DEQUANTIZE(CastDeq)
#undef ASMVM_DEQUANTIZE

}  // namespace AscendC
