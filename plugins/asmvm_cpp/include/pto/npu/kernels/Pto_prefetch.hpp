// Warming the L2 cache from the host, which changes no value.
#pragma once

#include <pto/pto-inst.hpp>

namespace pto {

template <bool UsesDma = true, int VectorCores = -1>
void PTO_PREFETCH(void* start, uint64_t bytes, void* stream) {}

}  // namespace pto
