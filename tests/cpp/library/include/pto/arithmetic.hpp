#pragma once

#include "pto/rows.hpp"

namespace tiny {

AICORE inline void Multiply(__ubuf__ float* to, __ubuf__ float* a, __ubuf__ float* b) {
    vmul(to, a, b, 1, 1, 1, 1, 8, 8, 8);
}

// Nothing orders its products, and its scratch overlaps itself.
AICORE inline void Power(Row<64>& result, Row<64>& base, Row<128>& scratch, int exponent) {
    Multiply(scratch.data_, base.data_, base.data_);
    for (int i = 3; i < exponent; ++i) Multiply(scratch.data_, scratch.data_, base.data_);
    Multiply(scratch.data_ + 8, scratch.data_, base.data_);
    vadds(result.data_, scratch.data_ + 8, 0.0f, 1, 1, 1, 8, 8);
}

}  // namespace tiny
