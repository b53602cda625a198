// The type of a pointer into each on-chip memory.
#pragma once

#include <pto/common/type.hpp>

namespace pto {
template <TileType, class Element>
struct MemoryQualifier {
    using type = Element*;
};
}  // namespace pto
