// Conversions between element types, and to whole numbers.
#pragma once

#include <asmvm/ascendc/registers/types.h>

namespace AscendC::Reg {

struct CastTrait {
    RegLayout layoutMode = RegLayout::UNKNOWN;
    SatMode satMode = SatMode::UNKNOWN;
    MaskMergeMode mrgMode = MaskMergeMode::UNKNOWN;
    RoundMode roundMode = RoundMode::UNKNOWN;
};
inline constexpr CastTrait castTrait;

}  // namespace AscendC::Reg

// Traits of the vendor's library that kernels borrow.
namespace AscendC {

#define ASMVM_TRAIT(name, saturation, rounding)                                     \
    inline constexpr Reg::CastTrait name{Reg::RegLayout::ZERO, Reg::SatMode::saturation, \
                                         Reg::MaskMergeMode::ZEROING, RoundMode::rounding};
ASMVM_TRAIT(layoutZMrgZ, UNKNOWN, UNKNOWN) ASMVM_TRAIT(layoutZSatSMrgZ, SAT, UNKNOWN)
ASMVM_TRAIT(layoutZMrgZRndR, UNKNOWN, CAST_RINT) ASMVM_TRAIT(layoutZMrgZRndA, UNKNOWN, CAST_ROUND)
ASMVM_TRAIT(layoutZMrgZRndC, UNKNOWN, CAST_CEIL) ASMVM_TRAIT(layoutZMrgZRndF, UNKNOWN, CAST_FLOOR)
ASMVM_TRAIT(layoutZMrgZRndZ, UNKNOWN, CAST_TRUNC)
ASMVM_TRAIT(layoutZSatSMrgZRndR, SAT, CAST_RINT) ASMVM_TRAIT(layoutZSatSMrgZRndA, SAT, CAST_ROUND)
ASMVM_TRAIT(LayoutZMrgZRndRSatS, SAT, CAST_RINT) ASMVM_TRAIT(LayoutZMrgZRndASatS, SAT, CAST_ROUND)
ASMVM_TRAIT(LayoutZMrgZRndRSatNS, NO_SAT, CAST_RINT) ASMVM_TRAIT(LayoutZMrgZRndASatNS, NO_SAT, CAST_ROUND)
#undef ASMVM_TRAIT

}  // namespace AscendC

namespace asmvm {

template <AscendC::Reg::RegLayout Layout>
ASMVM_INLINE auto lane_layout() {
    return only_if<(int(Layout) > 0)>(option("layout", word_for<int(Layout) + 1>("", "zero", "one", "two", "three")));
}

template <AscendC::RoundMode Mode>
ASMVM_INLINE auto lane_rounding() {
    constexpr auto mode = word_for<Mode == AscendC::RoundMode::UNKNOWN ? 0 : int(Mode)>(
        "none", "rint", "floor", "ceil", "round", "trunc", "odd", "hybrid");
    return only_if<Mode != AscendC::RoundMode::UNKNOWN>(option("round", mode));
}

// A cast's own `satMode` counts only while CTRL does not set one for all.
template <const AscendC::Reg::CastTrait& Trait, class... Operands>
ASMVM_INLINE void cast_lanes(const Operands&... operands) {
    using AscendC::Reg::SatMode;
    if (Trait.satMode == SatMode::UNKNOWN || control_register() >> GLOBAL_SATURATION_BIT & 1) {
        instruction("RCAST", operands..., lane_rounding<Trait.roundMode>());
    } else {
        constexpr Word sat{Trait.satMode == SatMode::SAT ? "on" : "off"};
        instruction("RCAST", operands..., lane_rounding<Trait.roundMode>(), option("sat", sat));
    }
}

// A pair has as many lanes as the other operand, so there is no layout to choose.
template <const AscendC::Reg::CastTrait& Trait, class S, class V>
ASMVM_INLINE void cast_zeroing(const S& dst, const V& src, const AscendC::Reg::MaskReg& mask) {
    if constexpr (is_pair<S> == is_pair<V>) {
        cast_lanes<Trait>(dst, src, mask, lane_layout<Trait.layoutMode>());
    } else if constexpr (is_pair<S>) {
        const V low, high;
        instruction("RINTLV", low, high, src, src);
        cast_lanes<Trait>(half_of<0>(dst), low, half_of<0>(mask));
        cast_lanes<Trait>(half_of<1>(dst), high, half_of<1>(mask));
    } else {
        const S low, high;
        cast_lanes<Trait>(low, half_of<0>(src), half_of<0>(mask));
        cast_lanes<Trait>(high, half_of<1>(src), half_of<1>(mask));
        instruction("RDINTLV", dst, high, low, high);
    }
}

}  // namespace asmvm

namespace AscendC::Reg {

template <class T = DefaultType, class U = DefaultType, const CastTrait& Trait = castTrait, class S, class V>
ASMVM_INLINE void Cast(S& dst, V& src, MaskReg& mask) {
    if constexpr (Trait.mrgMode == MaskMergeMode::MERGING) {
        static_assert(Trait.layoutMode <= RegLayout::ZERO, "a Cast that merges has only the layout ZERO");
        S result;
        asmvm::cast_zeroing<Trait>(result, src, mask);
        asmvm::by_lane("RMOV", dst, result, mask, asmvm::merging<Trait.mrgMode>());
    } else {
        asmvm::cast_zeroing<Trait>(dst, src, mask);
    }
}

template <class T = DefaultType, RoundMode Rounding = RoundMode::CAST_NONE, MaskMergeMode Mode = MaskMergeMode::ZEROING, class S>
ASMVM_INLINE void Truncate(S& dst, S& src, MaskReg& mask) {
    asmvm::instruction("RTRUNC", dst, src, mask, asmvm::lane_rounding<Rounding>(), asmvm::merging<Mode>());
}

}  // namespace AscendC::Reg
