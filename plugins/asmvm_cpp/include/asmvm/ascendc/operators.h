// `z = x + y` on tensors. The operator only notes its operands, and the assignment runs the instruction.
#pragma once

#include <asmvm/ascendc/vectors.h>

#define ASMVM_TENSOR_OPERATOR(symbol, call)                                       \
    template <class T>                                                            \
    ASMVM_INLINE auto operator symbol(const LocalTensor<T>& a, const LocalTensor<T>& b) { \
        return asmvm::Deferred{[&](const auto& result) __attribute__((always_inline)) { call; }}; \
    }
#define ASMVM_ARITHMETIC(symbol, function) ASMVM_TENSOR_OPERATOR(symbol, function(result, a, b, result.GetSize()))
#define ASMVM_COMPARISON(symbol, mode) ASMVM_TENSOR_OPERATOR(symbol, Compare(result, a, b, CMPMODE::mode, a.GetSize()))

namespace AscendC {

ASMVM_ARITHMETIC(+, Add) ASMVM_ARITHMETIC(-, Sub) ASMVM_ARITHMETIC(*, Mul) ASMVM_ARITHMETIC(/, Div)
ASMVM_ARITHMETIC(&, And) ASMVM_ARITHMETIC(|, Or)
ASMVM_COMPARISON(<, LT) ASMVM_COMPARISON(>, GT) ASMVM_COMPARISON(==, EQ)
ASMVM_COMPARISON(<=, LE) ASMVM_COMPARISON(>=, GE) ASMVM_COMPARISON(!=, NE)

}  // namespace AscendC

#undef ASMVM_COMPARISON
#undef ASMVM_ARITHMETIC
#undef ASMVM_TENSOR_OPERATOR
