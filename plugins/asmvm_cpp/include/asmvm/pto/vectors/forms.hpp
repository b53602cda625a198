// The signatures that many instructions share. Kernels name template arguments, so their order is part of the API.
#pragma once

#include <asmvm/operands.h>

namespace asmvm {

// What an instruction returns, provided that its last arguments are events and not the operands of a longer overload.
template <class... Events>
using Issued = std::enable_if_t<pto::all_events_v<Events...>, pto::RecordEvent>;

// Every enumeration of algorithms has DEFAULT and HIGH_PRECISION.
template <auto Algorithm>
ASMVM_INLINE auto precision() {
    return only_if<int(Algorithm) == int(pto::DivAlgorithm::HIGH_PRECISION)>(option("precision", "high_precision"));
}

}  // namespace asmvm

#define ASMVM_TWO_TILES(NAME)                                                          \
    template <class Dst, class A, class... Events>                                     \
    ASMVM_INLINE asmvm::Issued<Events...> NAME(Dst& dst, A& a, Events&... events) {    \
        return asmvm::emit(#NAME, dst, a, events...);                                  \
    }

#define ASMVM_THREE_TILES(NAME)                                                           \
    template <class Dst, class A, class B, class... Events>                               \
    ASMVM_INLINE asmvm::Issued<Events...> NAME(Dst& dst, A& a, B& b, Events&... events) { \
        return asmvm::emit(#NAME, dst, a, b, events...);                                  \
    }

#define ASMVM_FOUR_TILES(NAME)                                                                  \
    template <class Dst, class A, class B, class C, class... Events>                            \
    ASMVM_INLINE asmvm::Issued<Events...> NAME(Dst& dst, A& a, B& b, C& c, Events&... events) { \
        return asmvm::emit(#NAME, dst, a, b, c, events...);                                     \
    }

// The same three, with a choice among `Algorithms` as the first template argument.
#define ASMVM_TWO_TILES_BY(NAME, Algorithms)                                             \
    template <auto Algorithm = Algorithms::DEFAULT, class Dst, class A, class... Events> \
    ASMVM_INLINE asmvm::Issued<Events...> NAME(Dst& dst, A& a, Events&... events) {      \
        return asmvm::emit(#NAME, dst, a, asmvm::precision<Algorithm>(), events...);     \
    }

#define ASMVM_THREE_TILES_BY(NAME, Algorithms)                                                    \
    template <auto Algorithm = Algorithms::DEFAULT, class Dst, class A, class B, class... Events> \
    ASMVM_INLINE asmvm::Issued<Events...> NAME(Dst& dst, A& a, B& b, Events&... events) {         \
        return asmvm::emit(#NAME, dst, a, b, asmvm::precision<Algorithm>(), events...);           \
    }

#define ASMVM_FOUR_TILES_BY(NAME, Algorithms)                                                              \
    template <auto Algorithm = Algorithms::DEFAULT, class Dst, class A, class B, class C, class... Events> \
    ASMVM_INLINE asmvm::Issued<Events...> NAME(Dst& dst, A& a, B& b, C& c, Events&... events) {            \
        return asmvm::emit(#NAME, dst, a, b, c, asmvm::precision<Algorithm>(), events...);                 \
    }
