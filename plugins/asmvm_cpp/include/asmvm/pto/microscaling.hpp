// Products with MX scales.
#pragma once

#include <asmvm/pto/cube.hpp>

namespace asmvm {

// `mnemonics` are those of the plain form, of the one that accumulates and of the one with a bias.
template <pto::AccPhase Phase, class C, class Second, class Third, class Fourth, class Fifth, class... Rest>
ASMVM_INLINE pto::RecordEvent scaled_product(const char* plain, const char* onto, const char* biased, C& c, Second& second,
                                             Third& third, Fourth& fourth, Fifth& fifth, Rest&... rest) {
    if constexpr (Second::Loc == pto::TileType::Acc) {
        require_whole_pairs(third);
        return emit(onto, c, second, third, fourth, fifth, rest..., phase<Phase>());
    } else {
        require_whole_pairs(second);
        return emit(pto::all_events_v<Rest...> ? plain : biased, c, second, third, fourth, fifth, rest..., phase<Phase>());
    }
}

}  // namespace asmvm

namespace pto {

#define ASMVM_SCALED_PRODUCT(NAME)                                                           \
    template <AccPhase Phase, class... Operands>                                             \
    PTO_INST RecordEvent NAME(Operands&... operands) {                                       \
        return asmvm::scaled_product<Phase>(#NAME, #NAME "_ACC", #NAME "_BIAS", operands...); \
    }                                                                                        \
    template <class... Operands>                                                             \
    PTO_INST RecordEvent NAME(Operands&... operands) { return NAME<AccPhase::Unspecified>(operands...); }
ASMVM_SCALED_PRODUCT(TMATMUL_MX)
ASMVM_SCALED_PRODUCT(TGEMV_MX)
#undef ASMVM_SCALED_PRODUCT

// The memories of MX scales have a byte for every 16 of L0A or L0B.
template <class T>
PTO_INST uint64_t GetScaleAddr(T* factor) { return reinterpret_cast<uintptr_t>(factor) / 16; }

template <class Scales, class Factor, class... Events>
PTO_INST RecordEvent TGET_SCALE_ADDR(Scales& scales, Factor& factor, Events&... events) {
    if (factor.address < 0) asmvm_not_modelled("the scales of a factor that TASSIGN has not placed");
    scales.address = factor.address / 16;
    return asmvm::skip(events...);
}

}  // namespace pto
