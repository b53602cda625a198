// Mmad, and the modes that it obeys.
#pragma once

#include <asmvm/ascendc/cube/loads.h>

namespace AscendC {

enum class HF32Mode { ENABLE, DISABLE };
enum class HF32TransMode { NEAREST_ZERO, NEAREST_EVEN };

struct MmadParams {
    MmadParams() = default;
    ASMVM_INLINE MmadParams(uint16_t m, uint16_t n, uint16_t k, bool accumulates, int32_t, bool, bool, bool)
        : m(m), n(n), k(k), isBias(accumulates) {}
    ASMVM_INLINE MmadParams(uint16_t m, uint16_t n, uint16_t k, uint8_t flag, bool from_bias, bool from_zero)
        : m(m), n(n), k(k), unitFlag(flag), cmatrixSource(from_bias), cmatrixInitVal(from_zero) {}
    uint16_t m = 0, n = 0, k = 0;
    uint8_t unitFlag = 0;
    bool isBias = false, cmatrixSource = false, cmatrixInitVal = true, kDirectionAlign = false, disableGemv = false;
    // Only older chips heed these.
    int32_t fmOffset = 0;
    bool enSsparse = false, enWinogradA = false, enWinogradB = false;
};

}  // namespace AscendC

namespace asmvm::cube {

template <class T>
inline constexpr bool implies_scales =
    is_fp4<T> || std::is_same_v<T, AscendC::mx_fp8_e4m3_t> || std::is_same_v<T, AscendC::mx_fp8_e5m2_t>;

// `start` is a bias, or the option that says whether to accumulate.
template <bool HasScales, class C, class A, class B, class Start>
ASMVM_INLINE void multiply(const C& c, const LocalTensor<A>& a, const LocalTensor<B>& b, const AscendC::MmadParams& p, Start start) {
    const auto m = option("m", p.m), k = option("k", p.k), n = option("n", p.n);
    const auto flag = option("unit_flag", p.unitFlag);
    const auto gemv = option("gemv", !p.disableGemv);
    static_assert(is_nibble<A> == is_nibble<B>, "a factor of 4 bits needs another");
    if constexpr (HasScales || implies_scales<A>) {
        on_cube("MMAD_MX", at(c), stored_at(a), stored_at(b), bytes_of("l0a_mx"), bytes_of("l0b_mx"), start, m, k, n, flag, gemv,
                fp4_format<A>("a_format"), fp4_format<B>("b_format"));
    } else if constexpr (is_nibble<A>) {
        on_cube("MMAD", at(c), stored_at(a), stored_at(b), start, m, k, n, flag, gemv, nibbles<A>());
    } else if constexpr (std::is_same_v<A, hifloat8_t> && std::is_same_v<B, hifloat8_t>) {
        on_cube("MMAD", at(c), Address<Hif8Factor>{at(a).start}, Address<Hif8Factor>{at(b).start}, start, m, k, n, flag, gemv);
    } else {
        on_cube("MMAD", at(c), at(a), at(b), start, m, k, n, flag, gemv, option("k_align", p.kDirectionAlign));
    }
}

// Without a tensor for it, a bias is read from the start of its memory.
template <bool HasScales, class T, class A, class B>
ASMVM_INLINE void mmad(const LocalTensor<T>& c, const A& a, const B& b, const AscendC::MmadParams& p) {
    const bool from_zero = p.cmatrixInitVal && !p.isBias;
    if (p.cmatrixSource && !from_zero) multiply<HasScales>(c, a, b, p, at(static_cast<T*>(asmvm_on_chip("bias", 0, 0))));
    else multiply<HasScales>(c, a, b, p, option("accumulate", !from_zero));
}

// `cmatrixInitVal` overrides the bias, and a bias in L0C stands for what `c` holds.
template <bool HasScales, class T, class A, class B, class Bias>
ASMVM_INLINE void mmad(const LocalTensor<T>& c, const A& a, const B& b, const Bias& bias, const AscendC::MmadParams& p) {
    const bool from_zero = p.cmatrixInitVal && !(has_vector_registers && p.isBias);
    if (bias.memory() == Hardware::BIAS && !from_zero) multiply<HasScales>(c, a, b, p, at(reinterpret_cast<T*>(bias.start)));
    else multiply<HasScales>(c, a, b, p, option("accumulate", !from_zero));
}

}  // namespace asmvm::cube

namespace AscendC {

#define ASMVM_MMAD(name, has_scales) \
    template <class T, class A, class B> \
    ASMVM_INLINE void name(const LocalTensor<T>& c, const LocalTensor<A>& a, const LocalTensor<B>& b, const MmadParams& p) { \
        asmvm::cube::mmad<has_scales>(c, a, b, p); \
    } \
    template <class T, class A, class B, class Bias> \
    ASMVM_INLINE void name(const LocalTensor<T>& c, const LocalTensor<A>& a, const LocalTensor<B>& b, \
                           const LocalTensor<Bias>& bias, const MmadParams& p) { \
        asmvm::cube::mmad<has_scales>(c, a, b, bias, p); \
    }
ASMVM_MMAD(Mmad, false)
ASMVM_MMAD(MmadMx, true)
#undef ASMVM_MMAD

template <class T = int8_t, class Index = uint8_t>
ASMVM_INLINE void LoadDataWithSparse(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<Index>& indices,
                                     const LoadData2DParams& p) {
    using namespace asmvm;
    if constexpr (has_vector_registers) asmvm_not_modelled("LoadDataWithSparse, which 3510 lacks,");
    else on_cube("LOAD2D_SPARSE", at(dst), at(src), cube::bytes_of("sparse"), at(indices), option("start", p.startIndex),
                 option("repeat", p.repeatTimes));
}

template <class T = int32_t, class U = int8_t>
ASMVM_INLINE void MmadWithSparse(const LocalTensor<T>& c, const LocalTensor<U>& a, const LocalTensor<U>& b, const MmadParams& p) {
    using namespace asmvm;
    const auto multiply = [&](auto start) __attribute__((always_inline)) {
        on_cube("MMAD_SPARSE", at(c), at(a), at(b), cube::bytes_of("sparse"), start, option("m", p.m), option("k", p.k),
                option("n", p.n), option("unit_flag", p.unitFlag));
    };
    if constexpr (has_vector_registers) asmvm_not_modelled("MmadWithSparse, which 3510 lacks,");
    else if (p.cmatrixSource && !p.cmatrixInitVal) multiply(at(static_cast<T*>(asmvm_on_chip("bias", 0, 0))));
    else multiply(option("accumulate", !p.cmatrixInitVal));
}

ASMVM_INLINE void SetHF32Mode(bool is_on) {
    if (is_on) asmvm::on_cube("SET_HF32", "on");
    else asmvm::on_cube("SET_HF32", "off");
}

// Despite the name NEAREST_ZERO, the tile library's tests expect this mode to send a tie away from zero.
ASMVM_INLINE void SetHF32TransMode(bool ties_away) {
    if (ties_away) asmvm::on_cube("SET_HF32_ROUNDING", "round");
    else asmvm::on_cube("SET_HF32_ROUNDING", "rint");
}

ASMVM_INLINE void SetHF32Mode(HF32Mode mode) { SetHF32Mode(mode == HF32Mode::ENABLE); }
ASMVM_INLINE void SetHF32TransMode(HF32TransMode mode) { SetHF32TransMode(mode == HF32TransMode::NEAREST_ZERO); }

// The order in which a product finishes its fractals changes only the time that it takes.
ASMVM_INLINE void SetMMRowMajor() {}
ASMVM_INLINE void SetMMColumnMajor() {}
ASMVM_INLINE void SetMMLayoutTransform(bool) {}

struct LoadImageToLocalFields {
    uint16_t horizSize = 0, vertSize = 0, horizStartPos = 0, vertStartPos = 0, srcHorizSize = 0;
    uint8_t topPadSize = 0, botPadSize = 0;
    uint16_t leftPadSize = 0, rightPadSize = 0;
    uint8_t sid = 0;
};
using LoadImageToLocalParams = asmvm::Constructed<LoadImageToLocalFields, 9>;

template <class T>
ASMVM_INLINE void LoadImageToLocal(const LocalTensor<T>&, const LoadImageToLocalParams&) { asmvm_not_modelled("LoadImageToLocal"); }

#define ASMVM_LACKING(name) \
    template <class... Named, class... Operands> \
    ASMVM_INLINE void name(const Operands&...) { asmvm_not_modelled(#name); }
ASMVM_LACKING(BroadCastVecToMM) ASMVM_LACKING(LoadDataUnzip)
ASMVM_LACKING(LoadUnzipIndex) ASMVM_LACKING(SetFixPipeClipRelu) ASMVM_LACKING(SetFixPipeAddr)
#undef ASMVM_LACKING

}  // namespace AscendC
