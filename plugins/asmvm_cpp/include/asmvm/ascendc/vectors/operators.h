// `z = x + y` and its kin. The operator only names the call, which the assignment then makes.
#pragma once

#include <asmvm/ascendc/vectors/compare.h>

namespace asmvm {

template <class Call>
struct Expression {
    Call assign_to;
};
template <class Call>
Expression(Call) -> Expression<Call>;

}  // namespace asmvm

namespace AscendC {

#define ASMVM_OPERATOR(symbol, ...)                                                             \
    template <class T>                                                                          \
    ASMVM_INLINE auto operator symbol(const LocalTensor<T>& a, const LocalTensor<T>& b) {       \
        return asmvm::Expression{[a, b](const auto& dst) { __VA_ARGS__; }};                     \
    }
#define ASMVM_ARITHMETIC(symbol, Call) ASMVM_OPERATOR(symbol, Call(dst, a, b, dst.GetSize()))
#define ASMVM_BITWISE(symbol, Call)                                                                            \
    ASMVM_OPERATOR(symbol, Call(dst.template ReinterpretCast<int16_t>(), a.template ReinterpretCast<int16_t>(), \
                                b.template ReinterpretCast<int16_t>(), dst.GetSize() * sizeof(T) / sizeof(int16_t)))
#define ASMVM_COMPARISON(symbol, MODE) ASMVM_OPERATOR(symbol, Compare(dst, a, b, CMPMODE::MODE, a.GetSize()))
ASMVM_ARITHMETIC(+, Add) ASMVM_ARITHMETIC(-, Sub) ASMVM_ARITHMETIC(*, Mul) ASMVM_ARITHMETIC(/, Div)
ASMVM_BITWISE(&, And) ASMVM_BITWISE(|, Or)
ASMVM_COMPARISON(<, LT) ASMVM_COMPARISON(>, GT) ASMVM_COMPARISON(==, EQ)
ASMVM_COMPARISON(<=, LE) ASMVM_COMPARISON(>=, GE) ASMVM_COMPARISON(!=, NE)
#undef ASMVM_COMPARISON
#undef ASMVM_BITWISE
#undef ASMVM_ARITHMETIC
#undef ASMVM_OPERATOR

}  // namespace AscendC
