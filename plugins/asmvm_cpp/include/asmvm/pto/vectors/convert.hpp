// Conversion and quantization of tiles.
#pragma once

#include <asmvm/pto/vectors/forms.hpp>

namespace asmvm {

// A keyword is constant, but the modes may be known only at run time: each has its own row.
template <bool SetsControl, class Dst, class Src, class Tmp, class Saturation>
ASMVM_INLINE pto::RecordEvent convert(Dst& dst, Src& src, Tmp&& tmp, pto::RoundMode mode, Saturation saturation) {
    if constexpr (!SetsControl && !std::is_same_v<typename Dst::DType, float>) {
        return not_modelled("TCVT<false>, which saturates as the control register says");
    } else if constexpr (std::is_same_v<Saturation, pto::SaturationMode>) {
        if (saturation == pto::SaturationMode::ON) return convert<true>(dst, src, tmp, mode, option("sat", "on"));
        return convert<true>(dst, src, tmp, mode, option("sat", "off"));
    } else {
        // Only whole pairs of 4 bits are written.
        const auto result = with_valid(dst, dst.GetValidRow(), dst.GetValidCol() & -Packing<Dst>::columns);
        switch (mode) {
            case pto::RoundMode::CAST_NONE: return emit("TCVT", result, src, tmp, Word{"none"}, saturation);
            case pto::RoundMode::CAST_RINT: return emit("TCVT", result, src, tmp, Word{"rint"}, saturation);
            case pto::RoundMode::CAST_ROUND: return emit("TCVT", result, src, tmp, Word{"round"}, saturation);
            case pto::RoundMode::CAST_FLOOR: return emit("TCVT", result, src, tmp, Word{"floor"}, saturation);
            case pto::RoundMode::CAST_CEIL: return emit("TCVT", result, src, tmp, Word{"ceil"}, saturation);
            case pto::RoundMode::CAST_TRUNC: return emit("TCVT", result, src, tmp, Word{"trunc"}, saturation);
            case pto::RoundMode::CAST_ODD: return emit("TCVT", result, src, tmp, Word{"odd"}, saturation);
        }
        asmvm_assert(false, "the mode is not a RoundMode");
        return {};
    }
}

template <auto Type, class Dst, class Src, class Parameter, class Tmp>
ASMVM_INLINE pto::RecordEvent quantize(Dst& dst, Src& src, Parameter& scale, Tmp&& tmp, Parameter* offset) {
    if constexpr (Type == pto::QuantType::INT8_SYM) {
        return emit("TQUANT", dst, src, scale, tmp, option("quant_type", "int8_sym"));
    } else if constexpr (Type == pto::QuantType::INT8_ASYM) {
        if (offset) return emit("TQUANT", dst, src, scale, tmp, *offset, option("quant_type", "int8_asym"));
        asmvm_assert(false, "TQUANT with INT8_ASYM needs an offset");
        return {};
    } else {
        return not_modelled("TQUANT to a microscaling format");
    }
}

}  // namespace asmvm

namespace pto {

template <bool SetsControl = true, class Dst, class Src, class... Events>
ASMVM_INLINE asmvm::Issued<Events...> TCVT(Dst& dst, Src& src, RoundMode mode, Events&... events) {
    (events.Wait(), ...);
    return asmvm::convert<SetsControl>(dst, src, asmvm::Nothing{}, mode, asmvm::Nothing{});
}

template <bool SetsControl = true, class Dst, class Src, class... Events>
ASMVM_INLINE asmvm::Issued<Events...> TCVT(Dst& dst, Src& src, RoundMode mode, SaturationMode saturation, Events&... events) {
    (events.Wait(), ...);
    return asmvm::convert<SetsControl>(dst, src, asmvm::Nothing{}, mode, saturation);
}

template <bool SetsControl = true, class Dst, class Src, class Tmp, class... Events>
ASMVM_INLINE asmvm::Issued<Events...> TCVT(Dst& dst, Src& src, Tmp& tmp, RoundMode mode, Events&... events) {
    (events.Wait(), ...);
    return asmvm::convert<SetsControl>(dst, src, tmp, mode, asmvm::Nothing{});
}

template <bool SetsControl = true, class Dst, class Src, class Tmp, class... Events>
ASMVM_INLINE asmvm::Issued<Events...> TCVT(Dst& dst, Src& src, Tmp& tmp, RoundMode mode, SaturationMode saturation,
                                           Events&... events) {
    (events.Wait(), ...);
    return asmvm::convert<SetsControl>(dst, src, tmp, mode, saturation);
}

ASMVM_THREE_TILES(TADDRELUCONV)
ASMVM_THREE_TILES(TSUBRELUCONV)

template <class Dst, class A, class B, class Tmp, class... Events>
ASMVM_INLINE asmvm::Issued<Events...> TADDDEQRELU(Dst& dst, A& a, B& b, float scale, Tmp& tmp, Events&... events) {
    return asmvm::emit("TADDDEQRELU", dst, a, b, scale, tmp, events...);
}

template <class Dst, class Src, class Parameter, class... Events>
ASMVM_INLINE asmvm::Issued<Events...> TDEQUANT(Dst& dst, Src& src, Parameter& scale, Parameter& offset, Events&... events) {
    return asmvm::emit("TDEQUANT", dst, src, scale, offset, events...);
}

template <auto Type, class Dst, class Src, class Parameter, class... Events>
ASMVM_INLINE asmvm::Issued<Events...> TQUANT(Dst& dst, Src& src, Parameter& scale, Parameter* offset = nullptr,
                                             Events&... events) {
    (events.Wait(), ...);
    return asmvm::quantize<Type>(dst, src, scale, asmvm::Nothing{}, offset);
}

template <auto Type, class Dst, class Src, class Parameter, class Tmp, class... Events,
          std::enable_if_t<is_tile_data_v<Tmp>, int> = 0>
ASMVM_INLINE asmvm::Issued<Events...> TQUANT(Dst& dst, Src& src, Parameter& scale, Tmp& tmp, Parameter* offset = nullptr,
                                             Events&... events) {
    (events.Wait(), ...);
    return asmvm::quantize<Type>(dst, src, scale, tmp, offset);
}

// The microscaling forms, which are declared so that a file with other kernels in it compiles.
template <auto Type, class Dst, class Src, class Exponents, class Maxima, class Scales, auto Algorithm = QuantScaleAlg::OCP,
          class... Events>
ASMVM_INLINE asmvm::Issued<Events...> TQUANT(Dst&, Src&, Exponents*, Maxima*, Scales*, Events&...) {
    return asmvm::not_modelled("TQUANT to a microscaling format");
}

// With a format and a mode of storing, or with an axis, an algorithm and perhaps whether to interleave.
template <auto First, auto Second, auto... Others, class Dst, class Src, class Exponents, class Maxima, class Scales,
          class... Rest>
ASMVM_INLINE RecordEvent TQUANT(Dst&, Src&, Exponents*, Maxima*, Scales*, Rest&&...) {
    return asmvm::not_modelled("TQUANT to a microscaling format");
}

}  // namespace pto
