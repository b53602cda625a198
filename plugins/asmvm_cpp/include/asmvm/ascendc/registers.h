// Vector functions, and the register API `AscendC::Reg`.
#pragma once

#if __NPU_ARCH__ != 2201

#include <asmvm/ascendc/registers/arithmetic.h>
#include <asmvm/ascendc/registers/lanes.h>
#include <asmvm/ascendc/registers/masks.h>
#include <asmvm/ascendc/registers/memory.h>

namespace asmvm {

struct VectorFunction {
    ASMVM_INLINE VectorFunction() { asmvm_begin_function(); }
    ASMVM_INLINE ~VectorFunction() { asmvm_end_function(); }
};

}  // namespace asmvm

#define __VEC_SCOPE__ if (asmvm::VectorFunction asmvm_function; false) {} else

// In a kernel for both kinds of core, the cube core skips the call.
template <auto function, class... Arguments>
ASMVM_INLINE void asc_vf_call(Arguments&&... arguments) {
    if constexpr (asmvm::ON_VECTOR || !asmvm::ON_CUBE) {
        __VEC_SCOPE__ function(arguments...);
    }
}

namespace AscendC {

namespace MicroAPI = Reg;
using ::asc_vf_call;

template <auto function, class... Arguments>
ASMVM_INLINE void VF_CALL(Arguments&&... arguments) { asc_vf_call<function>(arguments...); }

}  // namespace AscendC

#endif
