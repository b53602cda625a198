// Printing and assertions. The front end lowers the C library's printf and failed assertion, which a host has too.
#pragma once

#include <assert.h>
#include <stdio.h>

#include <asmvm/ascendc/tensors.h>

#define PRINTF printf
#define ascendc_assert(condition, ...) \
    ((condition) ? void() : (__VA_OPT__(::printf(__VA_ARGS__), ) asmvm::fail(#condition)))
// The library's takes a message too.
#undef assert
#define assert ascendc_assert
// These are checked only by the vendor's simulator.
#define ASCENDC_ASSERT(...)
#define ASCENDC_DEBUG_ASSERT(...)

namespace asmvm {

ASMVM_INLINE void fail(const char* condition) {
#ifdef ASMVM_HOST
    fprintf(stderr, "assertion failed: %s\n", condition);
    abort();
#else
    asmvm_assert(false, condition);
#endif
}

// As on the chip, it waits for every pipe.
template <class T>
ASMVM_INLINE void dump(T* start, uint32_t label, uint32_t count) {
    if constexpr (type_name<T> == nullptr) return asmvm_not_modelled("dumping this element type");
    asmvm_drain();
    ::printf("DumpTensor: desc=%u\n", label);
    asmvm_begin("PRINT");
    asmvm_source(start, "", type_name<T>, count);
    asmvm_end();
}

}  // namespace asmvm

#define ASMVM_DUMP(name) \
    template <class T>   \
    ASMVM_INLINE void name(T* start, uint32_t label, uint32_t count) { asmvm::dump(start, label, count); }
ASMVM_DUMP(asc_dump) ASMVM_DUMP(asc_dump_gm) ASMVM_DUMP(asc_dump_ubuf) ASMVM_DUMP(asc_dump_cbuf) ASMVM_DUMP(asc_dump_l1buf)
#undef ASMVM_DUMP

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

using ::printf;

template <class Tensor>
ASMVM_INLINE void DumpTensor(const Tensor& tensor, uint32_t label, uint32_t count, const ShapeInfo& = {}) {
    asmvm::dump(tensor.start, label, count);
}

template <class Tensor>
ASMVM_INLINE void DumpAccChkPoint(const Tensor& tensor, uint32_t label, uint32_t offset, uint32_t count) {
    DumpTensor(tensor[offset], label, count);
}

// These speak only to a profiler.
ASMVM_INLINE void PrintTimeStamp(uint32_t) {}
ASMVM_INLINE void MetricsProfStart() {}
ASMVM_INLINE void MetricsProfStop() {}

}  // namespace AscendC
