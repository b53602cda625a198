// What a vendor's library expects of its compiler, beyond the prelude. It is forced into a build with --library.
#pragma once

#include <asmvm/core.h>
#include <asmvm/cross_core.h>
#include <asmvm/intrinsics.h>
#include <asmvm/quant_modes.h>
#include <stdio.h>

namespace AscendC {
using __cce_scalar::dec;
}

namespace cce {
using ::printf;
}

// Two types, so that std::min or a kernel's own template is the better match.
template <class A, class B>
ASMVM_INLINE constexpr std::common_type_t<A, B> min(A a, B b) { return a < b ? a : b; }
template <class A, class B>
ASMVM_INLINE constexpr std::common_type_t<A, B> max(A a, B b) { return a > b ? a : b; }

// What compiler/libraries.py writes into the library's text.

// A release build never compiles the condition, so one that is ill-formed must not refuse the kernel.
#define ASMVM_DEBUG_ASSERT(condition, message)                                                                      \
    do {                                                                                                            \
        if constexpr (requires { static_cast<bool>(condition); }) asmvm_debug_assert(static_cast<bool>(condition), message); \
    } while (0)

namespace asmvm {

template <class T>
struct InGlobalMemory;

// The pointer that a tile is given. `Where` is its TileType.
template <int Where, class Pointer>
ASMVM_INLINE Pointer placed(Pointer address, long long identity) {
    constexpr const char* spaces[] = {"ub", "l1", "l0a", "l0b", "l0c", "bias", "fb"};
    if constexpr (std::is_pointer_v<Pointer> && Where < std::extent_v<decltype(spaces)>) {
        constexpr const char* space = spaces[Where];
        return static_cast<Pointer>(asmvm_on_chip(space, reinterpret_cast<long long>(address), identity));
    } else {
        return address;
    }
}

// What a tile holds until then. The lowering knows this address.
template <int Where, class Pointer>
ASMVM_INLINE Pointer unplaced(long long identity) {
    return placed<Where>(reinterpret_cast<Pointer>(uint64_t{1} << 30), identity);
}

// Both vector cores make this store, and race only if their bits differ. The lowering knows the function by its name.
template <class Store>
ASMVM_INLINE void asmvm_mirrored(Store store) { store(); }

}  // namespace asmvm
