// Intrinsics whose every result depends on the same lane of the sources.
#pragma once

#include <asmvm/intrinsics/vector_strides.h>

namespace asmvm::vector_intrinsics {

#define ASMVM_BINARY(name, mnemonic)                                                                                   \
    template <class T, class U>                                                                                        \
    ASMVM_INLINE void name(T* dst, const U* a, const U* b, ASMVM_BINARY_PARAMETERS, bool repeat_stride_mode = false,   \
                           bool stride_size_mode = false) {                                                            \
        require_plain_strides(repeat_stride_mode, stride_size_mode);                                                   \
        instruction(mnemonic, at(dst), at(a), at(b), ASMVM_BINARY_OPTIONS);                                            \
    }
ASMVM_BINARY(vadd, "VADD") ASMVM_BINARY(vsub, "VSUB") ASMVM_BINARY(vmul, "VMUL") ASMVM_BINARY(vdiv, "VDIV")
ASMVM_BINARY(vmax, "VMAX") ASMVM_BINARY(vmin, "VMIN") ASMVM_BINARY(vand, "VAND") ASMVM_BINARY(vor, "VOR")
ASMVM_BINARY(vaddrelu, "VADDRELU") ASMVM_BINARY(vsubrelu, "VSUBRELU")
ASMVM_BINARY(vmla, "VMLA") ASMVM_BINARY(vmadd, "VMADD") ASMVM_BINARY(vmaddrelu, "VMADDRELU")
#undef ASMVM_BINARY

#define ASMVM_WITH_SCALAR(name, mnemonic)                                                                              \
    template <class T, class U>                                                                                        \
    ASMVM_INLINE void name(T* dst, const U* src, Converted<U> scalar, ASMVM_UNARY_PARAMETERS,                          \
                           bool repeat_stride_mode = false, bool stride_size_mode = false) {                           \
        require_plain_strides(repeat_stride_mode, stride_size_mode);                                                   \
        instruction(mnemonic, at(dst), at(src), scalar, ASMVM_UNARY_OPTIONS);                                          \
    }
ASMVM_WITH_SCALAR(vadds, "VADDS") ASMVM_WITH_SCALAR(vmuls, "VMULS") ASMVM_WITH_SCALAR(vmaxs, "VMAXS")
ASMVM_WITH_SCALAR(vmins, "VMINS") ASMVM_WITH_SCALAR(vlrelu, "VLRELU") ASMVM_WITH_SCALAR(vaxpy, "VAXPY")
#undef ASMVM_WITH_SCALAR

#define ASMVM_UNARY(name, mnemonic)                                                                                    \
    template <class T>                                                                                                 \
    ASMVM_INLINE void name(T* dst, const T* src, ASMVM_UNARY_PARAMETERS, bool repeat_stride_mode = false,              \
                           bool stride_size_mode = false) {                                                            \
        require_plain_strides(repeat_stride_mode, stride_size_mode);                                                   \
        instruction(mnemonic, at(dst), at(src), ASMVM_UNARY_OPTIONS);                                                  \
    }
ASMVM_UNARY(vabs, "VABS") ASMVM_UNARY(vrelu, "VRELU") ASMVM_UNARY(vnot, "VNOT") ASMVM_UNARY(vexp, "VEXP")
ASMVM_UNARY(vln, "VLN") ASMVM_UNARY(vsqrt, "VSQRT") ASMVM_UNARY(vrsqrt, "VRSQRT") ASMVM_UNARY(vrec, "VREC")
ASMVM_UNARY(vcopy, "VCOPY")
#undef ASMVM_UNARY

template <class T>
ASMVM_INLINE void vshl(T* dst, const T* src, uint32_t bits, ASMVM_UNARY_PARAMETERS) {
    instruction("VSHL", at(dst), at(src), bits, ASMVM_UNARY_OPTIONS);
}

template <class T>
ASMVM_INLINE void vshr(T* dst, const T* src, int32_t bits, ASMVM_UNARY_PARAMETERS, bool rounds = false) {
    if (rounds) instruction("VSHR", at(dst), at(src), bits, option("round", Word{"on"}), ASMVM_UNARY_OPTIONS);
    else instruction("VSHR", at(dst), at(src), bits, ASMVM_UNARY_OPTIONS);
}

template <class T>
ASMVM_INLINE void vector_dup(T* dst, Converted<T> scalar, uint8_t repeat, uint16_t blk, uint16_t /* src_blk */, uint16_t rep,
                             uint16_t /* src_rep */) {
    instruction("VDUP", at(dst), scalar, option("repeat", repeat), Strides<1>{list(blk), list(rep)});
}

}  // namespace asmvm::vector_intrinsics
