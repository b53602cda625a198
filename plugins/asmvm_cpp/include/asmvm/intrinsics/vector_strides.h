// The repeats and strides with which most vector intrinsics end. Their types cut a value short as the chip's do.
#pragma once

#include <asmvm/vector_operands.h>

// For a destination and one source, and for a destination and two.
#define ASMVM_UNARY_PARAMETERS uint8_t repeat, uint16_t dst_blk, uint16_t src_blk, uint16_t dst_rep, uint16_t src_rep
#define ASMVM_UNARY_OPTIONS option("repeat", repeat), Strides<2>{{{dst_blk, src_blk}}, {{dst_rep, src_rep}}}
#define ASMVM_BINARY_PARAMETERS \
    uint8_t repeat, uint8_t dst_blk, uint8_t a_blk, uint8_t b_blk, uint8_t dst_rep, uint8_t a_rep, uint8_t b_rep
#define ASMVM_BINARY_OPTIONS option("repeat", repeat), Strides<3>{{{dst_blk, a_blk, b_blk}}, {{dst_rep, a_rep, b_rep}}}

namespace asmvm {

// A parameter that is converted to `T`, and takes no part in deducing it.
template <class T>
using Converted = std::common_type_t<T>;

ASMVM_INLINE void require_plain_strides(bool repeat_stride_mode, bool stride_size_mode) {
    if (repeat_stride_mode || stride_size_mode) asmvm_not_modelled("repeatStrideMode or strideSizeMode");
}

}  // namespace asmvm
