// Comparing tiles into packed bits, and selecting by them.
#pragma once

#include <asmvm/pto/vectors/forms.hpp>

namespace asmvm {

// A keyword is constant, but the mode may be known only at run time: each has its own row.
template <class Mask, class A, class B, class... Events>
ASMVM_INLINE pto::RecordEvent compare(const char* mnemonic, Mask& mask, A& a, B& b, pto::CmpMode mode, Events&... events) {
    (events.Wait(), ...);
    switch (mode) {
        case pto::CmpMode::EQ: return emit(mnemonic, mask, a, b, Word{"eq"});
        case pto::CmpMode::NE: return emit(mnemonic, mask, a, b, Word{"ne"});
        case pto::CmpMode::LT: return emit(mnemonic, mask, a, b, Word{"lt"});
        case pto::CmpMode::LE: return emit(mnemonic, mask, a, b, Word{"le"});
        case pto::CmpMode::GT: return emit(mnemonic, mask, a, b, Word{"gt"});
        case pto::CmpMode::GE: return emit(mnemonic, mask, a, b, Word{"ge"});
    }
    asmvm_assert(false, "the mode is not a CmpMode");
    return {};
}

}  // namespace asmvm

namespace pto {

template <class Mask, class A, class B, class... Events>
ASMVM_INLINE asmvm::Issued<Events...> TCMP(Mask& mask, A& a, B& b, CmpMode mode, Events&... events) {
    return asmvm::compare("TCMP", mask, a, b, mode, events...);
}

template <class Mask, class A, class... Events>
ASMVM_INLINE asmvm::Issued<Events...> TCMPS(Mask& mask, A& a, typename A::DType scalar, CmpMode mode, Events&... events) {
    return asmvm::compare("TCMPS", mask, a, scalar, mode, events...);
}

template <class Mask, class A, class B, class... Events, std::enable_if_t<is_tile_data_v<B>, int> = 0>
ASMVM_INLINE asmvm::Issued<Events...> TCMPS(Mask& mask, A& a, B& b, CmpMode mode, Events&... events) {
    return asmvm::compare("TCMPS", mask, a, b, mode, events...);
}

template <class Data, class Mask, class Tmp, class... Events>
ASMVM_INLINE asmvm::Issued<Events...> TSEL(Data& dst, Mask& mask, Data& a, Data& b, Tmp& tmp, Events&... events) {
    return asmvm::emit("TSEL", dst, mask, a, b, tmp, events...);
}

template <class Dst, class Mask, class A, class Tmp, class... Events>
ASMVM_INLINE asmvm::Issued<Events...> TSELS(Dst& dst, Mask& mask, A& a, Tmp& tmp, typename A::DType scalar, Events&... events) {
    return asmvm::emit("TSELS", dst, mask, a, tmp, scalar, events...);
}

}  // namespace pto
