// Intrinsics that compare into packed bits, select by them, and move the compare mask register.
#pragma once

#include <asmvm/intrinsics/vector_strides.h>

namespace asmvm::vector_intrinsics {

// `vcmp` writes the register, and `vcmpv` and `vcmpvs` write UB.
#define ASMVM_COMPARE(mode)                                                                                            \
    template <class T>                                                                                                 \
    ASMVM_INLINE void vcmp_##mode(const T* a, const T* b, ASMVM_BINARY_PARAMETERS) {                                   \
        instruction("VCMP", compare_mask(), at(a), at(b), Word{#mode}, ASMVM_BINARY_OPTIONS);                          \
    }                                                                                                                  \
    template <class T>                                                                                                 \
    ASMVM_INLINE void vcmpv_##mode(void* dst, const T* a, const T* b, ASMVM_BINARY_PARAMETERS) {                       \
        instruction("VCMP", at(static_cast<uint8_t*>(dst)), at(a), at(b), Word{#mode}, ASMVM_BINARY_OPTIONS);          \
    }                                                                                                                  \
    template <class T>                                                                                                 \
    ASMVM_INLINE void vcmpvs_##mode(void* dst, const T* a, Converted<T> b, ASMVM_UNARY_PARAMETERS) {                   \
        instruction("VCMPS", at(static_cast<uint8_t*>(dst)), at(a), b, Word{#mode}, ASMVM_UNARY_OPTIONS);              \
    }
ASMVM_COMPARE(eq) ASMVM_COMPARE(ne) ASMVM_COMPARE(lt) ASMVM_COMPARE(le) ASMVM_COMPARE(gt) ASMVM_COMPARE(ge)
#undef ASMVM_COMPARE

template <class Byte = uint8_t>
ASMVM_INLINE void set_cmpmask(const void* src) {
    instruction("VMOVMASK", compare_mask<Byte>(), at(static_cast<const Byte*>(src)));
}

template <class Byte = uint8_t>
ASMVM_INLINE void get_cmpmask(void* dst) {
    instruction("VMOVMASK", at(static_cast<Byte*>(dst)), compare_mask<Byte>());
}

// The register holds the bits in mode 0, and their address in mode 2. In mode 1 it holds the scalar, and `b` the bits.
template <class T, class Mode = int>
ASMVM_INLINE void vsel(T* dst, const T* a, const void* b, ASMVM_BINARY_PARAMETERS, Mode chosen = {}) {
    const uint8_t mode = static_cast<uint8_t>(chosen);
    const auto second = at(static_cast<const T*>(b));
    if (mode == 0) {
        instruction("VSEL", at(dst), compare_mask(), at(a), second, ASMVM_BINARY_OPTIONS);
    } else if (mode == 1) {
        instruction("VSEL", at(dst), at(static_cast<const uint8_t*>(b)), at(a), option("element", compare_mask<T>()),
                    option("repeat", repeat), Strides<2>{list(dst_blk, a_blk), list(dst_rep, a_rep)});
    } else {
        asmvm_assert(mode == 2, "the mode of vsel must be 0, 1 or 2");
        instruction("VSEL", at(dst), at_ub<uint8_t>(0), at(a), second, option("offset", compare_mask<uint32_t>()),
                    ASMVM_BINARY_OPTIONS);
    }
}

}  // namespace asmvm::vector_intrinsics
