#pragma once

#include <asmvm/ascendc/tensors.h>

namespace AscendC {

enum class RoundMode : uint8_t {
    CAST_NONE, CAST_RINT, CAST_FLOOR, CAST_CEIL, CAST_ROUND, CAST_TRUNC, CAST_ODD, CAST_HYBRID, UNKNOWN = 0xFF
};
enum class CMPMODE : uint8_t { LT, GT, EQ, LE, GE, NE };
enum class ReduceType { NONE = -1, SUM, MAX, MIN };

#define ASMVM_BINARY(Name, mnemonic) \
    template <class T> \
    ASMVM_INLINE void Name(const LocalTensor<T>& dst, const LocalTensor<T>& a, const LocalTensor<T>& b, int32_t count) { \
        asmvm::instruction(mnemonic, asmvm::at(dst), asmvm::at(a), asmvm::at(b), asmvm::option("count", count)); \
    }
#define ASMVM_SCALAR(Name, mnemonic) \
    template <class T, bool = true> \
    ASMVM_INLINE void Name(const LocalTensor<T>& dst, const LocalTensor<T>& a, std::common_type_t<T> b, int32_t count) { \
        asmvm::instruction(mnemonic, asmvm::at(dst), asmvm::at(a), b, asmvm::option("count", count)); \
    }
#define ASMVM_UNARY(Name, mnemonic) \
    template <class T> \
    ASMVM_INLINE void Name(const LocalTensor<T>& dst, const LocalTensor<T>& a, int32_t count) { \
        asmvm::instruction(mnemonic, asmvm::at(dst), asmvm::at(a), asmvm::option("count", count)); \
    }
ASMVM_BINARY(Add, "VADD") ASMVM_BINARY(Sub, "VSUB") ASMVM_BINARY(Mul, "VMUL") ASMVM_BINARY(Div, "VDIV")
ASMVM_BINARY(Max, "VMAX") ASMVM_BINARY(Min, "VMIN") ASMVM_BINARY(And, "VAND") ASMVM_BINARY(Or, "VOR")
ASMVM_SCALAR(Adds, "VADDS") ASMVM_SCALAR(Muls, "VMULS") ASMVM_SCALAR(Maxs, "VMAXS") ASMVM_SCALAR(Mins, "VMINS")
ASMVM_SCALAR(LeakyRelu, "VLRELU") ASMVM_SCALAR(ShiftLeft, "VSHL") ASMVM_SCALAR(ShiftRight, "VSHR")
ASMVM_UNARY(Abs, "VABS") ASMVM_UNARY(Not, "VNOT") ASMVM_UNARY(Relu, "VRELU") ASMVM_UNARY(Exp, "VEXP") ASMVM_UNARY(Ln, "VLN")
ASMVM_UNARY(Sqrt, "VSQRT") ASMVM_UNARY(Rsqrt, "VRSQRT") ASMVM_UNARY(Reciprocal, "VREC")
#undef ASMVM_BINARY
#undef ASMVM_SCALAR
#undef ASMVM_UNARY

template <class T>
ASMVM_INLINE void Duplicate(const LocalTensor<T>& dst, std::common_type_t<T> value, int32_t count) {
    asmvm::instruction("VDUP", asmvm::at(dst), value, asmvm::option("count", count));
}

template <class T, class U>
ASMVM_INLINE void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, RoundMode mode, uint32_t count) {
    constexpr const char* names[] = {"none", "rint", "floor", "ceil", "round", "trunc", "odd"};
    asmvm::instruction("VCAST", asmvm::at(dst), asmvm::at(src), asmvm::Word{names[int(mode)]}, asmvm::option("count", count));
}

}  // namespace AscendC
