// Printing tensors and registers.
#pragma once

#include <asmvm/ascendc/printing.h>
#include <asmvm/ascendc/tensors.h>

// These are checked only by the vendor's simulator.
#define ASCENDC_ASSERT(...)
#define ASCENDC_DEBUG_ASSERT(...)

template <class T, class Register>
ASMVM_INLINE void asc_dump_reg(Register& lanes, uint32_t label, uint32_t count) {
    if constexpr (asmvm::type_name<T> == nullptr || Register::REG_NUM != 1) return asmvm_not_modelled("dumping this register");
    ::printf("DumpTensor: desc=%u\n", label);
    asmvm_begin("PRINT");
    asmvm_vector(lanes.identity, asmvm::type_name<T>);
    asmvm_lanes(0, count);
    asmvm_end();
}

template <class T, class Register, int = Register::REG_NUM>
ASMVM_INLINE void asc_dump(Register& lanes, uint32_t label, uint32_t count) { asc_dump_reg<T>(lanes, label, count); }

namespace AscendC {

template <class Tensor>
ASMVM_INLINE void DumpTensor(const Tensor& tensor, uint32_t label, uint32_t count, const ShapeInfo& = {}) {
    asmvm::dump(tensor.start, label, count);
}

template <class Tensor>
ASMVM_INLINE void DumpAccChkPoint(const Tensor& tensor, uint32_t label, uint32_t offset, uint32_t count) {
    DumpTensor(tensor[offset], label, count);
}

// These speak only to a profiler.
ASMVM_INLINE void MetricsProfStart() {}
ASMVM_INLINE void MetricsProfStop() {}

}  // namespace AscendC
