// Calls that work lane by lane, and those that fill a tensor.
#pragma once

#include <asmvm/ascendc/vectors/mask.h>

namespace asmvm {

template <class T> inline constexpr bool is_local = false;
template <class T> inline constexpr bool is_local<AscendC::LocalTensor<T>> = true;

// One value for all lanes: a number, or the first element of a tensor.
template <class T, class Value>
ASMVM_INLINE auto scalar_operand(const Value& value) {
    if constexpr (is_local<Value>) return option("element", at(value));
    else return static_cast<T>(value);
}

// Calls `use` with the operands for two sources, of which either may be the scalar.
template <int ScalarPlace, class A, class B, class Use>
ASMVM_INLINE void with_scalar(const A& a, const B& b, const Use& use) {
    if constexpr (!is_local<A> || (is_local<B> && ScalarPlace == 0)) {
        use(at(b), scalar_operand<typename B::PrimType>(a), option("swap", "on"));
    } else {
        use(at(a), scalar_operand<typename A::PrimType>(b), Nothing{});
    }
}

}  // namespace asmvm

namespace AscendC {

#define ASMVM_UNARY(Name, mnemonic)                                                                                    \
    template <class T, const auto&... Precision>                                                                       \
    ASMVM_INLINE void Name(const LocalTensor<T>& dst, const LocalTensor<T>& a, int32_t count) {                        \
        asmvm::counted(mnemonic, count, asmvm::at(dst), asmvm::at(a));                                                 \
    }                                                                                                                  \
    template <class T, bool SetsMask = true, const auto&... Precision, class Mask>                                     \
    ASMVM_INLINE void Name(const LocalTensor<T>& dst, const LocalTensor<T>& a, Mask mask, uint8_t repeats,             \
                           const UnaryRepeatParams& strides) {                                                         \
        asmvm::masked<SetsMask>(mnemonic, mask, repeats, asmvm::at(dst), asmvm::at(a), asmvm::strides(strides));       \
    }
ASMVM_UNARY(Abs, "VABS") ASMVM_UNARY(Neg, "VNEG") ASMVM_UNARY(Not, "VNOT") ASMVM_UNARY(Relu, "VRELU") ASMVM_UNARY(Exp, "VEXP")
ASMVM_UNARY(Ln, "VLN") ASMVM_UNARY(Sqrt, "VSQRT") ASMVM_UNARY(Rsqrt, "VRSQRT") ASMVM_UNARY(Reciprocal, "VREC")
#undef ASMVM_UNARY

// `Source` is the sources' element type, and what follows it are the template's type parameters.
#define ASMVM_TWO_SOURCES(Name, mnemonic, Source, ...)                                                                 \
    template <__VA_ARGS__, const auto&... Precision>                                                                   \
    ASMVM_INLINE void Name(const LocalTensor<T>& dst, const LocalTensor<Source>& a, const LocalTensor<Source>& b,      \
                           int32_t count) {                                                                            \
        asmvm::counted(mnemonic, count, asmvm::at(dst), asmvm::at(a), asmvm::at(b));                                   \
    }                                                                                                                  \
    template <__VA_ARGS__, bool SetsMask = true, const auto&... Precision, class Mask>                                 \
    ASMVM_INLINE void Name(const LocalTensor<T>& dst, const LocalTensor<Source>& a, const LocalTensor<Source>& b,      \
                           Mask mask, uint8_t repeats, const BinaryRepeatParams& strides) {                            \
        using asmvm::at;                                                                                               \
        asmvm::masked<SetsMask>(mnemonic, mask, repeats, at(dst), at(a), at(b), asmvm::strides(strides));              \
    }
#define ASMVM_BINARY(Name, mnemonic) ASMVM_TWO_SOURCES(Name, mnemonic, T, class T)
#define ASMVM_MIXED(Name, mnemonic) ASMVM_TWO_SOURCES(Name, mnemonic, U, class T, class U)
ASMVM_BINARY(Add, "VADD") ASMVM_BINARY(Sub, "VSUB") ASMVM_BINARY(Mul, "VMUL") ASMVM_BINARY(Div, "VDIV")
ASMVM_BINARY(Max, "VMAX") ASMVM_BINARY(Min, "VMIN") ASMVM_BINARY(And, "VAND") ASMVM_BINARY(Or, "VOR")
ASMVM_BINARY(AddRelu, "VADDRELU") ASMVM_BINARY(SubRelu, "VSUBRELU") ASMVM_BINARY(Prelu, "VPRELU")
ASMVM_BINARY(AbsSub, "VABSSUB") ASMVM_BINARY(FusedAbsSub, "VABSSUB")
ASMVM_BINARY(FusedMulAdd, "VMADD") ASMVM_BINARY(MulAddRelu, "VMADDRELU") ASMVM_BINARY(FusedMulAddRelu, "VMADDRELU")
ASMVM_MIXED(MulAddDst, "VMLA") ASMVM_MIXED(MulCast, "VMULCONV") ASMVM_MIXED(AddDeqRelu, "VADDDEQRELU")
ASMVM_MIXED(AddReluCast, "VADDRELUCONV") ASMVM_MIXED(SubReluCast, "VSUBRELUCONV")
ASMVM_MIXED(ExpSub, "VEXPSUB") ASMVM_MIXED(FusedExpSub, "VEXPSUB")
#undef ASMVM_MIXED
#undef ASMVM_BINARY
#undef ASMVM_TWO_SOURCES

template <bool SetsMask, class Mask>
ASMVM_INLINE void AddDeqRelu(const LocalTensor<half>& dst, const LocalTensor<int32_t>& a, const LocalTensor<int32_t>& b,
                             Mask mask, uint8_t repeats, const BinaryRepeatParams& strides) {
    AddDeqRelu<half, int32_t, SetsMask>(dst, a, b, mask, repeats, strides);
}

#define ASMVM_WITH_SCALAR(Name, mnemonic)                                                                              \
    template <class = BinaryDefaultType, bool SetsMask = true, const BinaryConfig& Config = DEFAULT_BINARY_CONFIG,     \
              class T, class A, class B>                                                                               \
    ASMVM_INLINE void Name(const LocalTensor<T>& dst, const A& a, const B& b, int32_t count) {                         \
        asmvm::with_scalar<Config.scalarTensorIndex>(a, b, [&](auto... sources) {                                      \
            asmvm::counted<SetsMask>(mnemonic, count, asmvm::at(dst), sources...);                                     \
        });                                                                                                            \
    }                                                                                                                  \
    template <class = BinaryDefaultType, bool SetsMask = true, const BinaryConfig& Config = DEFAULT_BINARY_CONFIG,     \
              class T, class A, class B, class Mask>                                                                   \
    ASMVM_INLINE void Name(const LocalTensor<T>& dst, const A& a, const B& b, Mask mask, uint8_t repeats,              \
                           const UnaryRepeatParams& strides) {                                                         \
        asmvm::with_scalar<Config.scalarTensorIndex>(a, b, [&](auto... sources) {                                      \
            asmvm::masked<SetsMask>(mnemonic, mask, repeats, asmvm::at(dst), sources..., asmvm::strides(strides));     \
        });                                                                                                            \
    }
ASMVM_WITH_SCALAR(Adds, "VADDS") ASMVM_WITH_SCALAR(Subs, "VSUBS") ASMVM_WITH_SCALAR(Muls, "VMULS")
ASMVM_WITH_SCALAR(Divs, "VDIVS") ASMVM_WITH_SCALAR(Maxs, "VMAXS") ASMVM_WITH_SCALAR(Mins, "VMINS")
ASMVM_WITH_SCALAR(Ands, "VANDS") ASMVM_WITH_SCALAR(Ors, "VORS") ASMVM_WITH_SCALAR(LeakyRelu, "VLRELU")
#undef ASMVM_WITH_SCALAR

#define ASMVM_SHIFT(Name, mnemonic)                                                                                    \
    template <class T, bool SetsMask = true>                                                                           \
    ASMVM_INLINE void Name(const LocalTensor<T>& dst, const LocalTensor<T>& a, std::common_type_t<T> bits, int32_t count) { \
        asmvm::counted<SetsMask>(mnemonic, count, asmvm::at(dst), asmvm::at(a), bits);                                 \
    }                                                                                                                  \
    template <class T, class U>                                                                                        \
    ASMVM_INLINE void Name(const LocalTensor<T>& dst, const LocalTensor<T>& a, const LocalTensor<U>& bits, int32_t count) { \
        asmvm::counted(mnemonic "V", count, asmvm::at(dst), asmvm::at(a), asmvm::at(bits));                            \
    }                                                                                                                  \
    template <class T, bool SetsMask = true, class Mask>                                                               \
    ASMVM_INLINE void Name(const LocalTensor<T>& dst, const LocalTensor<T>& a, std::common_type_t<T> bits, Mask mask,  \
                           uint8_t repeats, const UnaryRepeatParams& strides) {                                        \
        asmvm::masked<SetsMask>(mnemonic, mask, repeats, asmvm::at(dst), asmvm::at(a), bits, asmvm::strides(strides)); \
    }
ASMVM_SHIFT(ShiftLeft, "VSHL") ASMVM_SHIFT(ShiftRight, "VSHR")
#undef ASMVM_SHIFT

template <class T, bool SetsMask = true, class Mask>
ASMVM_INLINE void ShiftRight(const LocalTensor<T>& dst, const LocalTensor<T>& a, std::common_type_t<T> bits, Mask mask,
                             uint8_t repeats, const UnaryRepeatParams& strides, bool rounds) {
    using namespace asmvm;
    if (!rounds) ShiftRight<T, SetsMask>(dst, a, bits, mask, repeats, strides);
    else masked<SetsMask>("VSHR", mask, repeats, at(dst), at(a), bits, option("round", "on"), asmvm::strides(strides));
}

template <class T, class U>
ASMVM_INLINE void Axpy(const LocalTensor<T>& dst, const LocalTensor<U>& a, std::common_type_t<U> factor, int32_t count) {
    asmvm::counted("VAXPY", count, asmvm::at(dst), asmvm::at(a), factor);
}
template <class T, class U, bool SetsMask = true, class Mask>
ASMVM_INLINE void Axpy(const LocalTensor<T>& dst, const LocalTensor<U>& a, std::common_type_t<U> factor, Mask mask,
                       uint8_t repeats, const UnaryRepeatParams& strides) {
    asmvm::masked<SetsMask>("VAXPY", mask, repeats, asmvm::at(dst), asmvm::at(a), factor, asmvm::strides(strides));
}

template <class T, class Value>
ASMVM_INLINE void Duplicate(const LocalTensor<T>& dst, const Value& value, int32_t count) {
    asmvm::counted("VDUP", count, asmvm::at(dst), asmvm::scalar_operand<T>(value));
}
template <class T, bool SetsMask = true, class Mask>
ASMVM_INLINE void Duplicate(const LocalTensor<T>& dst, std::common_type_t<T> value, Mask mask, uint8_t repeats, uint16_t blk,
                            uint8_t rep) {
    asmvm::masked<SetsMask>("VDUP", mask, repeats, asmvm::at(dst), value, asmvm::Strides<1>{{blk}, {rep}});
}

template <class T>
ASMVM_INLINE void Brcb(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint8_t repeats, const BrcbRepeatParams& p) {
    using namespace asmvm;
    if constexpr (!has_vector_registers) ResetMask();
    on_vector("VBRCB", at(dst), at(src), option("repeat", repeats), Strides<1>{{p.dstBlkStride}, {p.dstRepStride}});
}

template <class T>
ASMVM_INLINE void Mull(const LocalTensor<T>& low, const LocalTensor<T>& high, const LocalTensor<T>& a, const LocalTensor<T>& b,
                       uint32_t count) {
    asmvm::counted("VMULL", count, asmvm::at(low), asmvm::at(high), asmvm::at(a), asmvm::at(b));
}

#define ASMVM_SCALE_AND_NARROW(Name)                                                                                   \
    template <class = BinaryDefaultType, class = BinaryDefaultType, const BinaryConfig& Config = DEFAULT_BINARY_CONFIG, \
              class T, class A, class B>                                                                               \
    ASMVM_INLINE void Name(const LocalTensor<T>& dst, const A& a, const B& b, uint32_t count) {                        \
        asmvm::with_scalar<Config.scalarTensorIndex>(a, b, [&](auto source, auto factor, auto /* swap */) {            \
            asmvm::counted("VMULSCAST", count, asmvm::at(dst), source, factor);                                        \
        });                                                                                                            \
    }
ASMVM_SCALE_AND_NARROW(MulsCast) ASMVM_SCALE_AND_NARROW(FusedMulsCast)
#undef ASMVM_SCALE_AND_NARROW

template <class T, bool SetsMask = true, class... Operands>
ASMVM_INLINE void VectorPadding(const LocalTensor<T>&, const Operands&...) {
    asmvm_not_modelled("VectorPadding, which neither 2201 nor 3510 has,");
}
template <class T, class... Operands>
ASMVM_INLINE void BilinearInterpolation(const LocalTensor<T>&, const Operands&...) { asmvm_not_modelled("BilinearInterpolation"); }

}  // namespace AscendC
