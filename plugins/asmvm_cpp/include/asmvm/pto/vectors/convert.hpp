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
        static_assert(Type == pto::QuantType::INT8_SYM, "TQUANT to an MX format takes pointers to exp, max and scaling");
    }
}

// The quantisers take only the address of a tile for floats of 4 bits. Kernels count its columns in floats or in pairs.
template <class T>
ASMVM_INLINE auto as_quantized(const T& tile) {
    if constexpr (is_fp4<typename T::DType>)
        return view_as<InBytes<pto::Tile<T::Loc, typename T::DType, 1, T::Numel>>>(tile, 1, T::Numel);
    else return view(tile);
}

template <int Axis, bool IsFp8, bool IsNv, bool Interleaves, class Dst, class Src, class Exponents, class Maxima, class Scales>
ASMVM_INLINE pto::RecordEvent quantize_groups(Dst& dst, Src& src, Exponents& exp, Maxima& max, Scales& scaling) {
    static_assert(Axis == 0 || (Axis == 1 && !Interleaves), "the axis is 0 or 1, and only the exponents of axis 0 interleave");
    if constexpr (Axis == 0 && !IsFp8 && std::is_same_v<typename Src::DType, half> && Src::Cols % 64 != 0) {
        asmvm_assert(Dst::Rows >= src.GetValidRow() && Dst::Cols >= Src::Cols,
                     "rows of 4-bit floats that are not whole blocks are staged in the second half of `dst`, "
                     "so declare it with the rows and columns of `src`");
    }
    return emit(Axis ? "TQUANT_MX" : "TQUANT_DN", as_quantized(dst), src, exp, max, scaling,
                option("quant_type", IsFp8 ? "mxfp8" : "mxfp4_e2m1"), option("scale_alg", IsNv ? "nv" : "ocp"),
                only_if<Interleaves>(option("interleave", 1)));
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

template <auto Type, class Dst, class Src, class Exponents, class Maxima, class Scales, auto Algorithm = QuantScaleAlg::OCP,
          class... Events>
ASMVM_INLINE asmvm::Issued<Events...> TQUANT(Dst& dst, Src& src, Exponents* exp, Maxima* max, Scales* scaling,
                                             Events&... events) {
    static_assert(Type == QuantType::MXFP8 || Type == QuantType::MXFP4_E2M1, "this form of TQUANT is for the MX formats");
    (events.Wait(), ...);
    return asmvm::quantize_groups<1, Type == QuantType::MXFP8, Algorithm == QuantScaleAlg::NV, false>(dst, src, *exp, *max,
                                                                                                      *scaling);
}

template <int Axis, MxQuantAlg Algorithm, bool Interleaves, class Dst, class Src, class Exponents, class Maxima, class Scales,
          class... Events>
ASMVM_INLINE asmvm::Issued<Events...> TQUANT(Dst& dst, Src& src, Exponents* exp, Maxima* max, Scales* scaling,
                                             Events&... events) {
    using enum MxQuantAlg;
    constexpr bool is_fp8 = Algorithm == OcpMxFp8E4M3 || Algorithm == NvMxFp8E4M3;
    constexpr bool is_nv = Algorithm == NvMxFp8E4M3 || Algorithm == NvMxFp4E2M1;
    (events.Wait(), ...);
    if constexpr (Algorithm == Hif4) return asmvm::not_modelled("TQUANT to HiF4");
    else return asmvm::quantize_groups<Axis, is_fp8, is_nv, Interleaves>(dst, src, *exp, *max, *scaling);
}

template <int Axis, MxQuantAlg Algorithm, class Dst, class Src, class Exponents, class Maxima, class Scales, class... Events>
ASMVM_INLINE asmvm::Issued<Events...> TQUANT(Dst& dst, Src& src, Exponents* exp, Maxima* max, Scales* scaling,
                                             Events&... events) {
    return TQUANT<Axis, Algorithm, false>(dst, src, exp, max, scaling, events...);
}

// Only the library for the CPU has this form.
template <QuantType Type, VecStoreMode Mode, class Dst, class Src, class Exponents, class Maxima, class Scales, class... Events>
ASMVM_INLINE RecordEvent TQUANT(Dst&, Src&, Exponents*, Maxima*, Scales*, Exponents*, Events&...) {
    return asmvm::not_modelled("TQUANT with a mode of storing");
}

}  // namespace pto
