// Printing and assertions. The front end lowers the C library's printf and failed assertion, which a host has too.
#pragma once

#include <assert.h>
#include <stdio.h>

#include <asmvm/instruction.h>

#define PRINTF printf
#define ascendc_assert(condition, ...) \
    ((condition) ? void() : (__VA_OPT__(::printf(__VA_ARGS__), ) asmvm::fail(#condition)))
// The library's takes a message too.
#undef assert
#define assert ascendc_assert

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
    if constexpr (element_name<T> == nullptr) return asmvm_not_modelled("dumping this element type");
    asmvm_drain();
    ::printf("DumpTensor: desc=%u\n", label);
    asmvm_begin("PRINT");
    asmvm_source(start, "", element_name<T>, is_fp4<T> ? (count + 1) / 2 : count);
    asmvm_end();
}

}  // namespace asmvm

#define ASMVM_DUMP(name) \
    template <class T>   \
    ASMVM_INLINE void name(T* start, uint32_t label, uint32_t count) { asmvm::dump(start, label, count); }
ASMVM_DUMP(asc_dump) ASMVM_DUMP(asc_dump_gm) ASMVM_DUMP(asc_dump_ubuf) ASMVM_DUMP(asc_dump_cbuf) ASMVM_DUMP(asc_dump_l1buf)
#undef ASMVM_DUMP

namespace AscendC {

using ::printf;

// It speaks only to a profiler.
ASMVM_INLINE void PrintTimeStamp(uint32_t) {}

}  // namespace AscendC
