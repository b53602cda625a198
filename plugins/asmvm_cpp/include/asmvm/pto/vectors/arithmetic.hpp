// Arithmetic on tiles, element by element.
#pragma once

#include <asmvm/pto/vectors/forms.hpp>

namespace pto {

ASMVM_TWO_TILES(TABS)
ASMVM_TWO_TILES(TNEG)
ASMVM_TWO_TILES(TNOT)
ASMVM_TWO_TILES(TRELU)
ASMVM_TWO_TILES_BY(TEXP, ExpAlgorithm)
ASMVM_TWO_TILES_BY(TLOG, LogAlgorithm)
ASMVM_TWO_TILES_BY(TSQRT, SqrtAlgorithm)
ASMVM_TWO_TILES_BY(TRECIP, RecipAlgorithm)
ASMVM_TWO_TILES_BY(TRSQRT, RsqrtAlgorithm)
ASMVM_THREE_TILES_BY(TRSQRT, RsqrtAlgorithm)

ASMVM_THREE_TILES(TADD)
ASMVM_THREE_TILES(TSUB)
ASMVM_THREE_TILES(TMUL)
ASMVM_THREE_TILES(TMAX)
ASMVM_THREE_TILES(TMIN)
ASMVM_THREE_TILES(TAND)
ASMVM_THREE_TILES(TOR)
ASMVM_THREE_TILES(TSHL)
ASMVM_THREE_TILES(TSHR)
ASMVM_THREE_TILES(TSUBRELU)
ASMVM_THREE_TILES(TMULADDDST)
ASMVM_THREE_TILES(TFUSEDMULADD)
ASMVM_THREE_TILES(TFUSEDMULADDRELU)
ASMVM_THREE_TILES_BY(TDIV, DivAlgorithm)
ASMVM_THREE_TILES_BY(TFMOD, FmodAlgorithm)
ASMVM_FOUR_TILES(TXOR)
ASMVM_FOUR_TILES(TPRELU)
ASMVM_FOUR_TILES(TADDC)
ASMVM_FOUR_TILES(TSUBC)
ASMVM_FOUR_TILES_BY(TREM, RemAlgorithm)
ASMVM_FOUR_TILES_BY(TPOW, PowAlgorithm)

ASMVM_THREE_TILES(TPARTADD)
ASMVM_THREE_TILES(TPARTMUL)
ASMVM_THREE_TILES(TPARTMAX)
ASMVM_THREE_TILES(TPARTMIN)

#define ASMVM_WITH_INDICES(NAME)                                                                           \
    template <class Dst, class A, class B, class DstIndex, class AIndex, class BIndex, class... Events>    \
    ASMVM_INLINE asmvm::Issued<Events...> NAME(Dst& dst, A& a, B& b, DstIndex& dst_index, AIndex& a_index, \
                                               BIndex& b_index, Events&... events) {                       \
        return asmvm::emit(#NAME, dst, a, b, dst_index, a_index, b_index, events...);                      \
    }
ASMVM_WITH_INDICES(TPARTARGMAX)
ASMVM_WITH_INDICES(TPARTARGMIN)
#undef ASMVM_WITH_INDICES

template <class Dst, class... Events>
ASMVM_INLINE asmvm::Issued<Events...> TEXPANDS(Dst& dst, typename Dst::DType scalar, Events&... events) {
    return asmvm::emit("TEXPANDS", dst, scalar, events...);
}

#define ASMVM_WITH_SCALAR(NAME)                                                                               \
    template <class Dst, class A, class... Events>                                                            \
    ASMVM_INLINE asmvm::Issued<Events...> NAME(Dst& dst, A& a, typename A::DType scalar, Events&... events) { \
        return asmvm::emit(#NAME, dst, a, scalar, events...);                                                 \
    }
ASMVM_WITH_SCALAR(TADDS)
ASMVM_WITH_SCALAR(TSUBS)
ASMVM_WITH_SCALAR(TMULS)
ASMVM_WITH_SCALAR(TMAXS)
ASMVM_WITH_SCALAR(TMINS)
ASMVM_WITH_SCALAR(TANDS)
ASMVM_WITH_SCALAR(TORS)
ASMVM_WITH_SCALAR(TSHLS)
ASMVM_WITH_SCALAR(TSHRS)
ASMVM_WITH_SCALAR(TLRELU)
ASMVM_WITH_SCALAR(TAXPY)
#undef ASMVM_WITH_SCALAR

#define ASMVM_WITH_SCALAR_AND_TILE(NAME)                                                                            \
    template <class Dst, class A, class C, class... Events>                                                         \
    ASMVM_INLINE asmvm::Issued<Events...> NAME(Dst& dst, A& a, typename A::DType scalar, C& c, Events&... events) { \
        return asmvm::emit(#NAME, dst, a, scalar, c, events...);                                                    \
    }
ASMVM_WITH_SCALAR_AND_TILE(TXORS)
ASMVM_WITH_SCALAR_AND_TILE(TADDSC)
ASMVM_WITH_SCALAR_AND_TILE(TSUBSC)
#undef ASMVM_WITH_SCALAR_AND_TILE

template <auto Algorithm = DivAlgorithm::DEFAULT, class Dst, class A, class... Events>
ASMVM_INLINE asmvm::Issued<Events...> TDIVS(Dst& dst, A& a, typename A::DType scalar, Events&... events) {
    return asmvm::emit("TDIVS", dst, a, scalar, asmvm::precision<Algorithm>(), events...);
}

template <auto Algorithm = DivAlgorithm::DEFAULT, class Dst, class B, class... Events>
ASMVM_INLINE asmvm::Issued<Events...> TDIVS(Dst& dst, typename Dst::DType scalar, B& b, Events&... events) {
    return asmvm::emit("TDIVS", dst, scalar, b, asmvm::precision<Algorithm>(), events...);
}

template <auto Algorithm = FmodSAlgorithm::DEFAULT, class Dst, class A, class... Events>
ASMVM_INLINE asmvm::Issued<Events...> TFMODS(Dst& dst, A& a, typename A::DType scalar, Events&... events) {
    return asmvm::emit("TFMODS", dst, a, scalar, asmvm::precision<Algorithm>(), events...);
}

template <auto Algorithm = RemSAlgorithm::DEFAULT, class Dst, class A, class Tmp, class... Events>
ASMVM_INLINE asmvm::Issued<Events...> TREMS(Dst& dst, A& a, typename A::DType scalar, Tmp& tmp, Events&... events) {
    return asmvm::emit("TREMS", dst, a, scalar, tmp, asmvm::precision<Algorithm>(), events...);
}

template <auto Algorithm = PowAlgorithm::DEFAULT, class Dst, class A, class Tmp, class... Events>
ASMVM_INLINE asmvm::Issued<Events...> TPOWS(Dst& dst, A& a, typename Dst::DType power, Tmp& tmp, Events&... events) {
    return asmvm::emit("TPOWS", dst, a, power, tmp, asmvm::precision<Algorithm>(), events...);
}

}  // namespace pto
