// Stands in for asc-devkit's printing, which fills a buffer that only the vendor's runtime can read.
#pragma once

#include <asmvm/ascendc/printing.h>

// The guards of the headers that this replaces.
#define ASCENDC_MODULE_OPERATOR_DUMP_TENSOR_IMPL_H
#define ASCENDC_MODULE_OPERATOR_DUMP_TENSOR_INTERFACE_H
#define IMPL_UTILS_DEBUG_ASC_AICORE_DUMP_IMPL_H
#define IMPL_UTILS_DEBUG_ASC_AICORE_PRINTF_IMPL_H
#define IMPL_UTILS_DEBUG_ASC_AICORE_TIME_IMPL_H
#define INCLUDE_UTILS_DEBUG_ASC_ASSERT_H
#define INCLUDE_UTILS_DEBUG_ASC_DUMP_H
#define INCLUDE_UTILS_DEBUG_ASC_PRINTF_H

// These speak only to a profiler.
ASMVM_INLINE void asc_prof_start() {}
ASMVM_INLINE void asc_prof_stop() {}
#define TRACE_START_IMPL(...)
#define TRACE_STOP_IMPL(...)

#include <impl/basic_api/kernel_event.h>

namespace AscendC {

template <class Tensor, class... Shape>
ASMVM_INLINE void DumpTensor(const Tensor& tensor, uint32_t label, uint32_t count, const Shape&...) {
    using Element = typename Tensor::PrimType;
    if constexpr (requires { tensor.GetPosition(); }) {
        // The memories in the order of `Hardware`.
        constexpr const char* spaces[] = {"gm", "ub", "l1", "l0a", "l0b", "l0c", "bias", "fb"};
        const char* space = spaces[int(GetPhyType(TPosition(tensor.GetPosition())))];
        asmvm::dump(static_cast<Element*>(asmvm_on_chip(space, tensor.GetPhyAddr(), 0)), label, count);
    } else {
        asmvm::dump(tensor.GetPhyAddr(0), label, count);
    }
}

template <class Tensor>
ASMVM_INLINE void DumpAccChkPoint(const Tensor& tensor, uint32_t label, uint32_t offset, uint32_t count) {
    DumpTensor(tensor[offset], label, count);
}

}  // namespace AscendC
