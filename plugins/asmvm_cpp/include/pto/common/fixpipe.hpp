// What FIX does to a product as it is pushed.
#pragma once

#include <asmvm/pto/cube.hpp>

namespace pto {

enum ClipReluMode_t { NOCLIP_RELU, CLIP_RELU };
enum class LayoutMode_t : uint8_t { NZ2NZ, NZ2ND, NZ2DN };
enum class DequantType { SCALAR, TENSOR };

template <LayoutMode_t Order = LayoutMode_t::NZ2ND, QuantMode_t Quant = NoQuant, ReluPreMode Relu = ReluPreMode::NoRelu,
          STPhase Phase_ = STPhase::Unspecified, uint8_t Receiver = 0, AtomicType Atomic = AtomicType::AtomicNone,
          ClipReluMode_t Clip = NOCLIP_RELU, bool SplitsChannels = false>
struct FixpipeParams {
    static constexpr auto LayoutMode = Order;
    static constexpr auto QuantPre = Quant;
    static constexpr auto ReluMode = Relu;
    static constexpr auto Phase = Phase_;
    static constexpr auto SubBlockId = Receiver;
    static constexpr auto AtomicT = Atomic;
    static constexpr auto ClipReluMode = Clip;
    static constexpr auto IsChannelSplit = SplitsChannels;
};

template <QuantMode_t Quant, class Sum>
struct FixpipeConsDType {
    template <QuantMode_t... Modes>
    static constexpr bool among = ((Quant == Modes) || ...);

    static auto element() {
        if constexpr (among<F322F16, QF322F16_PRE, DEQF16, VDEQF16>) return half{};
        else if constexpr (among<F322BF16, QF322BF16_PRE, QS322BF16_PRE, VQS322BF16_PRE>) return bfloat16_t{};
        else if constexpr (among<REQ8, VREQ8, QF322B8_PRE, VQF322B8_PRE>) return int8_t{};
        else if constexpr (among<QF322HIF8_PRE>) return hifloat8_t{};
        else if constexpr (among<QF322FP8_PRE>) return float8_e4m3_t{};
        else return Sum{};
    }
    using type = decltype(element());
};
template <QuantMode_t Quant, class Sum>
using FixpipeConsDType_t = typename FixpipeConsDType<Quant, Sum>::type;

}  // namespace pto
