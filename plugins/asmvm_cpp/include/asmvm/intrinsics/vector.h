// The vector intrinsics of 2201. Each obeys the kept mask.
//
// They are templates, which cost a kernel nothing until it calls one. Their own namespace leaves a program free to name
// a function `vadd`.
#pragma once

#include <asmvm/intrinsics/vector_arithmetic.h>
#include <asmvm/intrinsics/vector_compare.h>
#include <asmvm/intrinsics/vector_convert.h>
#include <asmvm/intrinsics/vector_rearrange.h>
#include <asmvm/intrinsics/vector_reduce.h>

// These are declared so that only a kernel that reaches one is refused. No manual gives the fields of a `config`.
namespace asmvm::vector_intrinsics {

#define ASMVM_PACKED(name)                                                            \
    template <class T, class U, class Second>                                         \
    ASMVM_INLINE void name(T*, const U*, Second, uint64_t /* config */, bool = false) { \
        asmvm_not_modelled(#name " with its strides packed into one word");           \
    }
ASMVM_PACKED(vaddrelu) ASMVM_PACKED(vsubrelu) ASMVM_PACKED(vmla) ASMVM_PACKED(vmadd) ASMVM_PACKED(vmaddrelu)
ASMVM_PACKED(vcmpvs_eq) ASMVM_PACKED(vsubreluconv_f162s8) ASMVM_PACKED(vmulconv_f162s8)
#undef ASMVM_PACKED

template <class T>
ASMVM_INLINE void vgather(T*, const uint32_t*, uint64_t /* config */) {
    asmvm_not_modelled("vgather with its strides packed into one word");
}

template <class T, class U>
ASMVM_INLINE void vreduce(T*, const T*, const U*, ASMVM_BINARY_PARAMETERS) { asmvm_not_modelled("the intrinsic vreduce"); }

template <class T>
ASMVM_INLINE void vaddreluconv_vdeqs162b8(T*, const int16_t*, const int16_t*, ASMVM_BINARY_PARAMETERS, bool) {
    asmvm_not_modelled("the intrinsic vaddreluconv_vdeqs162b8");
}

}  // namespace asmvm::vector_intrinsics

using namespace asmvm::vector_intrinsics;
