// Intrinsics below the tile instructions. They are declared so that only a kernel that reaches one is refused.
#pragma once

#include <asmvm/builtins.h>

#define ASMVM_INTRINSIC(name)        \
    template <class... Operands>     \
    ASMVM_INLINE void name(const Operands&...) { asmvm_not_modelled("the intrinsic " #name); }
ASMVM_INTRINSIC(copy_gm_to_ubuf) ASMVM_INTRINSIC(copy_ubuf_to_gm) ASMVM_INTRINSIC(copy_ubuf_to_gm_align_v2)
ASMVM_INTRINSIC(copy_gm_to_cbuf) ASMVM_INTRINSIC(copy_gm_to_cbuf_align_v2) ASMVM_INTRINSIC(copy_cbuf_to_gm)
ASMVM_INTRINSIC(copy_cbuf_to_ubuf) ASMVM_INTRINSIC(copy_ubuf_to_cbuf) ASMVM_INTRINSIC(create_cbuf_matrix)
ASMVM_INTRINSIC(load_cbuf_to_ca_mx) ASMVM_INTRINSIC(load_cbuf_to_cb_mx)
ASMVM_INTRINSIC(copy_matrix_cc_to_gm) ASMVM_INTRINSIC(set_nd_para) ASMVM_INTRINSIC(vector_dup)
#undef ASMVM_INTRINSIC
