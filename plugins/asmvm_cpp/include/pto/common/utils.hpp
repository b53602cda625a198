// Rounding to whole blocks.
#pragma once

#include <pto/common/constants.hpp>

#define PTO_DIV_ROUNDUP(count, size) (((count) + (size) - 1) / (size))
#define PTO_CEIL(count, size) (PTO_DIV_ROUNDUP(count, size) * (size))

namespace pto {

PTO_INTERNAL constexpr int32_t CeilDivision(int32_t count, int32_t size) {
    return size ? (count + size - 1) / size : 0;
}

template <class T>
PTO_INTERNAL constexpr T CeilAlignment(T count, T size) {
    return size ? (count + size - 1) / size * size : 0;
}

}  // namespace pto
