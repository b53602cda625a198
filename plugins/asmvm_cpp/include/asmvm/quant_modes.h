// The compiler's names for what FIX does to a sum on its way out of L0C.
#pragma once

#include <type_traits>

enum QuantMode_t {
    NoQuant, F322F16, F322BF16, DEQF16, VDEQF16, DEQS16, VDEQS16, REQ8, VREQ8, SHIFTS322S16, VSHIFTS322S16,
    QF162B8_PRE, VQF162B8_PRE, QF162S16_PRE, VQF162S16_PRE, QF322B8_PRE, VQF322B8_PRE, QF322F16_PRE, VQF322F16_PRE,
    QF322BF16_PRE, VQF322BF16_PRE, QF322F32_PRE, VQF322F32_PRE, QF322FP8_PRE, VQF322FP8_PRE, QF322HIF8_PRE,
    VQF322HIF8_PRE, QF322HIF8_PRE_HYBRID, VQF322HIF8_PRE_HYBRID, QS322BF16_PRE, VQS322BF16_PRE
};

namespace asmvm {

// The modes that lead from a sum to a T.
template <class T, class Sum>
struct QuantModes {
    static constexpr bool from_float = std::is_same_v<Sum, float>;
    static constexpr bool to_half = std::is_same_v<T, half>, to_bfloat = std::is_same_v<T, bfloat16_t>;
    static constexpr QuantMode_t plain = from_float && to_half ? F322F16 : from_float && to_bfloat ? F322BF16 : NoQuant;
    static constexpr QuantMode_t scalar = to_half                 ? (from_float ? QF322F16_PRE : DEQF16)
                                          : to_bfloat             ? (from_float ? QF322BF16_PRE : QS322BF16_PRE)
                                          : std::is_integral_v<T> ? (from_float ? QF322B8_PRE : REQ8)
                                          : sizeof(T) == 1        ? QF322FP8_PRE
                                                                  : QF322F32_PRE;
    static constexpr QuantMode_t vector = QuantMode_t(scalar + 1);
};

}  // namespace asmvm
