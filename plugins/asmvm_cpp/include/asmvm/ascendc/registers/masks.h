// Making and combining masks.
#pragma once

#include <asmvm/ascendc/registers/types.h>

namespace AscendC::Reg {

enum class MaskPattern { ALL, VL1, VL2, VL3, VL4, VL8, VL16, VL32, VL64, VL128, M3, M4, H, Q, ALLF = 15 };

template <class T, MaskPattern Pattern = MaskPattern::ALL, const RegTrait& Trait = RegTraitNumOne>
ASMVM_INLINE MaskReg CreateMask() {
    constexpr auto pattern = asmvm::word_for<Pattern>("all", "vl1", "vl2", "vl3", "vl4", "vl8", "vl16", "vl32", "vl64", "vl128",
                                                      "m3", "m4", "h", "q", "", "none");
    MaskReg mask;
    asmvm::instruction("RMASK", asmvm::for_lanes<T, Trait.REG_NUM>(mask), pattern);
    return mask;
}

template <class T, const RegTrait& Trait = RegTraitNumOne>
ASMVM_INLINE MaskReg UpdateMask(uint32_t& left) {
    const uint32_t before = left;
    left = __builtin_elementwise_sub_sat(before, uint32_t(asmvm::VECTOR_BYTES * Trait.REG_NUM / sizeof(T)));
    MaskReg mask;
    asmvm::instruction("RMASK_UPDATE", asmvm::for_lanes<T, Trait.REG_NUM>(mask), asmvm::Counter{before});
    return mask;
}

template <class T>
ASMVM_INLINE MaskReg MoveMask() {
    MaskReg mask;
    asmvm::instruction("RMASK_KEPT", asmvm::for_lanes<T>(mask));
    return mask;
}

template <class T = DefaultType, int16_t Part, class U>
ASMVM_INLINE void MaskGenWithRegTensor(MaskReg& dst, U& src) {
    asmvm::instruction("RMASK_FROM", asmvm::for_lanes<typename U::ActualT>(dst), src, Part);
}

#define ASMVM_OF_ONE(name, mnemonic) \
    ASMVM_INLINE void name(MaskReg& dst, MaskReg& src, MaskReg& mask) { asmvm::instruction(mnemonic, dst, src, mask); }
#define ASMVM_OF_TWO(name, mnemonic) \
    ASMVM_INLINE void name(MaskReg& dst, MaskReg& a, MaskReg& b, MaskReg& mask) { asmvm::instruction(mnemonic, dst, a, b, mask); }
#define ASMVM_COPY(name) ASMVM_INLINE void name(MaskReg& dst, MaskReg& src) { dst = src; }
#define ASMVM_SHUFFLE(name, mnemonic)                                                \
    template <class T>                                                               \
    ASMVM_INLINE void name(MaskReg& first, MaskReg& second, MaskReg& a, MaskReg& b) { \
        asmvm::instruction(mnemonic, asmvm::for_lanes<T>(first), second, a, b);      \
    }
#define ASMVM_RESIZE(name, mnemonic)                                                       \
    template <HighLowPart Part = HighLowPart::LOWEST>                                      \
    ASMVM_INLINE void name(MaskReg& dst, MaskReg& src) {                                   \
        asmvm::instruction(mnemonic, dst, src, asmvm::word_for<Part>("lowest", "highest")); \
    }

ASMVM_BOTH_NAMES(ASMVM_OF_ONE, Not, MaskNot, "RMASK_NOT")
ASMVM_BOTH_NAMES(ASMVM_OF_ONE, Move, MaskMov, "RMASK_MOV")
ASMVM_BOTH_NAMES(ASMVM_COPY, Move, MaskMov)
ASMVM_BOTH_NAMES(ASMVM_OF_TWO, And, MaskAnd, "RMASK_AND")
ASMVM_BOTH_NAMES(ASMVM_OF_TWO, Or, MaskOr, "RMASK_OR")
ASMVM_BOTH_NAMES(ASMVM_OF_TWO, Xor, MaskXor, "RMASK_XOR")
ASMVM_BOTH_NAMES(ASMVM_OF_TWO, Select, MaskSel, "RMASK_SEL")
ASMVM_BOTH_NAMES(ASMVM_SHUFFLE, Interleave, MaskInterleave, "RMASK_INTLV")
ASMVM_BOTH_NAMES(ASMVM_SHUFFLE, DeInterleave, MaskDeInterleave, "RMASK_DINTLV")
ASMVM_BOTH_NAMES(ASMVM_RESIZE, Pack, MaskPack, "RMASK_PACK")
ASMVM_BOTH_NAMES(ASMVM_RESIZE, UnPack, MaskUnPack, "RMASK_UNPACK")

#undef ASMVM_OF_ONE
#undef ASMVM_OF_TWO
#undef ASMVM_COPY
#undef ASMVM_SHUFFLE
#undef ASMVM_RESIZE

}  // namespace AscendC::Reg
