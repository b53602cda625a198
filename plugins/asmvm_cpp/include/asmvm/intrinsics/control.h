// The register CTRL, whose bits are modes of the other units.
#pragma once

#include <asmvm/intrinsics/arguments.h>

namespace asmvm {

constexpr int HF32_BIT = 46, HF32_TIES_AWAY_BIT = 47;
// That floats overflow to infinity, that casts to integers wrap, and that no instruction has a saturation of its own.
constexpr int UNSATURATED_BIT = 48, WRAPPING_CAST_BIT = 59, GLOBAL_SATURATION_BIT = 60;
// It changes only the order in which a product finishes its fractals.
constexpr int PRODUCT_ORDER_BIT = 51;
constexpr uint64_t CONTROL_AT_RESET = 1ULL << GLOBAL_SATURATION_BIT;

ASMVM_INLINE uint64_t& control_register() {
    static uint64_t bits = CONTROL_AT_RESET | 1ULL << UNSATURATED_BIT;
    return bits;
}

}  // namespace asmvm

ASMVM_INLINE int64_t get_ctrl() { return asmvm::control_register(); }

ASMVM_INLINE void set_ctrl(uint64_t bits) {
    using namespace asmvm;
    constexpr uint64_t modelled = 1ULL << HF32_BIT | 1ULL << HF32_TIES_AWAY_BIT | 1ULL << UNSATURATED_BIT |
                                  1ULL << PRODUCT_ORDER_BIT | 1ULL << WRAPPING_CAST_BIT | 1ULL << GLOBAL_SATURATION_BIT;
    const uint64_t changed = bits ^ control_register();
    asmvm_assert(!(changed & ~modelled), "this bit of CTRL is not modelled");
    if (bit_field(changed, HF32_BIT, 1)) on_cube("SET_HF32", bit_field(bits, HF32_BIT, 1) ? Word{"on"} : Word{"off"});
    if (bit_field(changed, HF32_TIES_AWAY_BIT, 1))
        on_cube("SET_HF32_ROUNDING", bit_field(bits, HF32_TIES_AWAY_BIT, 1) ? Word{"round"} : Word{"rint"});
    // Saturation is settled before the run. Unless the caller has just set or cleared the bit, it comes from get_ctrl.
    const bool saturates = !bit_field(bits, UNSATURATED_BIT, 1);
    if (__builtin_constant_p(saturates)) asmvm_saturate(saturates);
    else asmvm_assert(!bit_field(changed, UNSATURATED_BIT, 1), "a saturation mode that is chosen during the run is not modelled");
    control_register() = bits;
}
