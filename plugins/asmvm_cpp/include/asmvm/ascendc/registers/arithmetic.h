// Arithmetic and comparisons, lane by lane.
#pragma once

#include <asmvm/ascendc/registers/convert.h>
#include <asmvm/ascendc/vectors/parameters.h>

#define ASMVM_ALGORITHMS(name) \
    enum class name##Algo { INTRINSIC, PRECISION_1ULP_FTZ_TRUE, PRECISION_1ULP_FTZ_FALSE };

namespace AscendC {

ASMVM_ALGORITHMS(Log) ASMVM_ALGORITHMS(Log2) ASMVM_ALGORITHMS(Log10)
#undef ASMVM_ALGORITHMS

namespace Reg {

#define ASMVM_MODE(name, ...)                           \
    struct name##SpecificMode {                         \
        MaskMergeMode mrgMode = MaskMergeMode::ZEROING; \
        __VA_ARGS__ name##Algo algo = name##Algo::INTRINSIC; \
    };
ASMVM_MODE(Exp) ASMVM_MODE(Ln) ASMVM_MODE(Log) ASMVM_MODE(Log2) ASMVM_MODE(Log10)
ASMVM_MODE(Div, bool precisionMode = false;) ASMVM_MODE(Sqrt, bool precisionMode = false;)
#undef ASMVM_MODE

}  // namespace Reg
}  // namespace AscendC

namespace asmvm {

template <class Algorithm>
constexpr bool keeps_subnormals(Algorithm algorithm) {
    if constexpr (std::is_same_v<Algorithm, AscendC::DivAlgo> || std::is_same_v<Algorithm, AscendC::SqrtAlgo>) {
        if (algorithm == Algorithm::PRECISION_0ULP_FTZ_FALSE) return true;
    }
    return algorithm == Algorithm::PRECISION_1ULP_FTZ_FALSE;
}

// `Mode` is a MaskMergeMode, or points to a struct that has one beside an algorithm.
template <auto Mode, class U, class... Operands>
ASMVM_INLINE void by_algorithm(const char* mnemonic, const U& dst, const Operands&... operands) {
    constexpr auto flush = Option<Word>{"subnormals", {"flush"}};
    if constexpr (std::is_pointer_v<decltype(Mode)>) {
        by_lane(mnemonic, dst, operands..., merging<Mode->mrgMode>(), only_if<!keeps_subnormals(Mode->algo)>(flush));
    } else {
        by_lane(mnemonic, dst, operands..., merging<Mode>(), only_if<!std::is_integral_v<typename U::ActualT>>(flush));
    }
}

// For every other lane of half, which it leaves in the same lanes of `work`.
template <AscendC::Reg::RegLayout Layout, class U>
ASMVM_INLINE void logarithm_in_float(Vector<float> work, const U& a, const AscendC::Reg::MaskReg& mask, Mask<uint32_t> all,
                                     float factor) {
    instruction("RCAST", work, a, mask, lane_layout<Layout>());
    instruction("RLN", work, work, all);
    instruction("RMULS", work, work, factor, all);
    instruction("RCAST", Vector<half>{work.identity}, work, all, lane_layout<Layout>());
}

// The natural logarithm times a factor. Of half, it is worked out in float.
template <auto Mode, class U>
ASMVM_INLINE void logarithm(const U& dst, const U& a, const AscendC::Reg::MaskReg& mask, float factor) {
    if constexpr (std::is_same_v<typename U::ActualT, half>) {
        const Vector<float> even{asmvm_new_register()}, odd{asmvm_new_register()};
        const Mask<uint32_t> all{asmvm_new_register()};
        instruction("RMASK", all);
        logarithm_in_float<AscendC::Reg::RegLayout::ZERO>(even, a, mask, all, factor);
        logarithm_in_float<AscendC::Reg::RegLayout::ONE>(odd, a, mask, all, factor);
        using Bits = Vector<uint16_t>;
        instruction("ROR", Bits{dst.identity}, Bits{even.identity}, Bits{odd.identity}, mask);
    } else {
        by_algorithm<Mode>("RLN", dst, a, mask);
        instruction("RMULS", dst, dst, factor, mask);
    }
}

// A pair's result is made in two masks, which are then joined.
template <AscendC::CMPMODE Mode, class U, class Other>
ASMVM_INLINE void compare_lanes(AscendC::Reg::MaskReg& dst, const U& a, const Other& b, const AscendC::Reg::MaskReg& mask) {
    using C = AscendC::CMPMODE;
    constexpr Word mode{Mode == C::LT   ? "lt"
                        : Mode == C::GT ? "gt"
                        : Mode == C::EQ ? "eq"
                        : Mode == C::LE ? "le"
                        : Mode == C::GE ? "ge"
                                        : "ne"};
    if constexpr (is_pair<U>) {
        AscendC::Reg::MaskReg low, high;
        instruction("RCMP", low, half_of<0>(a), half_of<0>(b), half_of<0>(mask), mode);
        instruction("RCMP", high, half_of<1>(a), half_of<1>(b), half_of<1>(mask), mode);
        instruction("RMASK_DINTLV", for_lanes<uint32_t>(dst), high, low, high);
    } else {
        instruction("RCMP", dst, a, b, mask, mode);
    }
}

}  // namespace asmvm

namespace AscendC::Reg {

#define ASMVM_MERGE MaskMergeMode Mode = MaskMergeMode::ZEROING
#define ASMVM_UNARY(name, mnemonic)                       \
    template <class T = DefaultType, ASMVM_MERGE, class U> \
    ASMVM_INLINE void name(U& dst, U& a, MaskReg& mask) { asmvm::by_lane(mnemonic, dst, a, mask, asmvm::merging<Mode>()); }
#define ASMVM_BINARY(name, mnemonic)                                        \
    template <class T = DefaultType, ASMVM_MERGE, class U>                  \
    ASMVM_INLINE void name(U& dst, U& a, U& b, MaskReg& mask) {             \
        asmvm::by_lane(mnemonic, dst, a, b, mask, asmvm::merging<Mode>());  \
    }
#define ASMVM_SHIFT(name, mnemonic)                                                        \
    template <class T = DefaultType, class U = DefaultType, ASMVM_MERGE, class S, class V> \
    ASMVM_INLINE void name(S& dst, S& a, V& b, MaskReg& mask) {                            \
        asmvm::by_lane(mnemonic, dst, a, b, mask, asmvm::merging<Mode>());                 \
    }
#define ASMVM_WITH_SCALAR(name, mnemonic, Scalar)                                                \
    template <class T = DefaultType, class U, ASMVM_MERGE, class S>                              \
    ASMVM_INLINE void name(S& dst, S& a, U b, MaskReg& mask) {                                   \
        asmvm::by_lane(mnemonic, dst, a, static_cast<Scalar>(b), mask, asmvm::merging<Mode>());  \
    }
#define ASMVM_BY_ALGORITHM(name, mnemonic)                                     \
    template <class T = DefaultType, auto Mode = MaskMergeMode::ZEROING, class U> \
    ASMVM_INLINE void name(U& dst, U& a, MaskReg& mask) { asmvm::by_algorithm<Mode>(mnemonic, dst, a, mask); }
#define ASMVM_LOGARITHM(name, factor)                                             \
    template <class T = DefaultType, auto Mode = MaskMergeMode::ZEROING, class U> \
    ASMVM_INLINE void name(U& dst, U& a, MaskReg& mask) { asmvm::logarithm<Mode>(dst, a, mask, factor); }
#define ASMVM_CARRY_OUT(name, mnemonic)                                        \
    template <class T = DefaultType, class U>                                  \
    ASMVM_INLINE void name(MaskReg& carry, U& dst, U& a, U& b, MaskReg& mask) { \
        asmvm::instruction(mnemonic, carry, dst, a, b, mask);                  \
    }
#define ASMVM_CARRY_THROUGH(name, mnemonic)                                                      \
    template <class T = DefaultType, class U>                                                    \
    ASMVM_INLINE void name(MaskReg& carry, U& dst, U& a, U& b, MaskReg& incoming, MaskReg& mask) { \
        asmvm::instruction(mnemonic, carry, dst, a, b, mask, incoming);                          \
    }
#define ASMVM_EXP_SUB(name)                                                                                                \
    template <class T = DefaultType, class U = DefaultType, RegLayout Layout = RegLayout::ZERO, ASMVM_MERGE, class S, class V> \
    ASMVM_INLINE void name(S& dst, V& a, V& b, MaskReg& mask) {                                                            \
        asmvm::instruction("REXPSUB", dst, a, b, mask, asmvm::lane_layout<Layout>(), asmvm::merging<Mode>());              \
    }
#define ASMVM_MULS_CAST(name)                                                                                              \
    template <class T = DefaultType, class U = DefaultType, class Scalar, RegLayout Layout = RegLayout::ZERO, class S, class V> \
    ASMVM_INLINE void name(S& dst, V& a, Scalar b, MaskReg& mask) {                                                        \
        asmvm::instruction("RMULSCAST", dst, a, b, mask, asmvm::lane_layout<Layout>());                                    \
    }
#define ASMVM_COMPARE_SCALAR(name)                                                      \
    template <class T = DefaultType, CMPMODE Mode = CMPMODE::EQ, class U, class S>      \
    ASMVM_INLINE void name(MaskReg& dst, U& a, S b, MaskReg& mask) {                    \
        asmvm::compare_lanes<Mode>(dst, a, static_cast<typename U::ActualT>(b), mask);  \
    }

ASMVM_UNARY(Abs, "RABS") ASMVM_UNARY(Neg, "RNEG") ASMVM_UNARY(Not, "RNOT") ASMVM_UNARY(Relu, "RRELU")
ASMVM_BINARY(Add, "RADD") ASMVM_BINARY(Sub, "RSUB") ASMVM_BINARY(Mul, "RMUL") ASMVM_BINARY(Prelu, "RPRELU")
ASMVM_BINARY(Max, "RMAX") ASMVM_BINARY(Min, "RMIN")
ASMVM_BINARY(And, "RAND") ASMVM_BINARY(Or, "ROR") ASMVM_BINARY(Xor, "RXOR")
ASMVM_BOTH_NAMES(ASMVM_BINARY, MulAddDst, Mula, "RMULADDDST")
ASMVM_BOTH_NAMES(ASMVM_BINARY, MulDstAdd, FusedMulDstAdd, "RMULDSTADD")
ASMVM_BOTH_NAMES(ASMVM_BINARY, AbsSub, FusedAbsSub, "RABSSUB")
ASMVM_SHIFT(ShiftLeft, "RSHL") ASMVM_SHIFT(ShiftRight, "RSHR")
ASMVM_WITH_SCALAR(Adds, "RADDS", typename S::ActualT) ASMVM_WITH_SCALAR(Muls, "RMULS", typename S::ActualT)
ASMVM_WITH_SCALAR(Maxs, "RMAXS", typename S::ActualT) ASMVM_WITH_SCALAR(Mins, "RMINS", typename S::ActualT)
ASMVM_WITH_SCALAR(Axpy, "RAXPY", typename S::ActualT) ASMVM_WITH_SCALAR(LeakyRelu, "RLRELU", typename S::ActualT)
ASMVM_WITH_SCALAR(ShiftLefts, "RSHLS", int16_t) ASMVM_WITH_SCALAR(ShiftRights, "RSHRS", int16_t)
ASMVM_BY_ALGORITHM(Exp, "REXP") ASMVM_BY_ALGORITHM(Sqrt, "RSQRT") ASMVM_BY_ALGORITHM(Ln, "RLN") ASMVM_BY_ALGORITHM(Log, "RLN")
ASMVM_LOGARITHM(Log2, 1.4426950408889634f) ASMVM_LOGARITHM(Log10, 0.4342944819032518f)
ASMVM_BOTH_NAMES(ASMVM_CARRY_OUT, Add, AddCarryOut, "RADDC")
ASMVM_BOTH_NAMES(ASMVM_CARRY_OUT, Sub, SubCarryOut, "RSUBC")
ASMVM_BOTH_NAMES(ASMVM_CARRY_THROUGH, AddC, AddCarryOuts, "RADDC")
ASMVM_BOTH_NAMES(ASMVM_CARRY_THROUGH, SubC, SubCarryOuts, "RSUBC")
ASMVM_BOTH_NAMES(ASMVM_EXP_SUB, ExpSub, FusedExpSub)
ASMVM_BOTH_NAMES(ASMVM_MULS_CAST, MulsCast, FusedMulsCast)
ASMVM_BOTH_NAMES(ASMVM_COMPARE_SCALAR, Compares, CompareScalar)

template <class T = DefaultType, auto Mode = MaskMergeMode::ZEROING, class U>
ASMVM_INLINE void Div(U& dst, U& a, U& b, MaskReg& mask) { asmvm::by_algorithm<Mode>("RDIV", dst, a, b, mask); }

template <class T = DefaultType, class U>
ASMVM_INLINE void Mull(U& low, U& high, U& a, U& b, MaskReg& mask) { asmvm::instruction("RMULL", low, high, a, b, mask); }

template <class T = DefaultType, CMPMODE Mode = CMPMODE::EQ, class U>
ASMVM_INLINE void Compare(MaskReg& dst, U& a, U& b, MaskReg& mask) { asmvm::compare_lanes<Mode>(dst, a, b, mask); }

template <class T = DefaultType, class U>
ASMVM_INLINE void Select(U& dst, U& a, U& b, MaskReg& mask) { asmvm::by_lane("RSEL", dst, a, b, mask); }

#undef ASMVM_MERGE
#undef ASMVM_UNARY
#undef ASMVM_BINARY
#undef ASMVM_SHIFT
#undef ASMVM_WITH_SCALAR
#undef ASMVM_BY_ALGORITHM
#undef ASMVM_LOGARITHM
#undef ASMVM_CARRY_OUT
#undef ASMVM_CARRY_THROUGH
#undef ASMVM_EXP_SUB
#undef ASMVM_MULS_CAST
#undef ASMVM_COMPARE_SCALAR

}  // namespace AscendC::Reg
