// Intrinsics that reduce each repeat, block or pair, the registers that they leave, and the broadcast into blocks.
#pragma once

#include <asmvm/intrinsics/vector_strides.h>

namespace asmvm {

// The size of the elements that the last reduction left in each register.
constexpr const char *SUM_BYTES = "sum_bytes", *EXTREMUM_BYTES = "extremum_bytes";

template <class Short = uint16_t>
ASMVM_INLINE uint64_t register_field(int offset, int field, const char* size) {
    if (asmvm_recall(size) == sizeof(Short)) return special_register<Short>(offset)[field];
    return special_register<uint32_t>(offset)[field];
}

}  // namespace asmvm

namespace asmvm::vector_intrinsics {

enum Order_t { VALUE_INDEX, INDEX_VALUE, ONLY_VALUE, ONLY_INDEX };

#define ASMVM_PARAMETERS T* dst, const T* src, uint8_t repeat, uint16_t dst_rep, uint16_t src_blk, uint16_t src_rep
#define ASMVM_OPTIONS option("repeat", repeat), reduction_strides(dst_rep, src_blk, src_rep)

template <class T>
ASMVM_INLINE void vcadd(ASMVM_PARAMETERS, bool to_register = false) {
    if (!to_register) return instruction("VCADD", at(dst), at(src), ASMVM_OPTIONS);
    instruction("VREDSUM", at(special_register<T>(SUM_REGISTER)), at(src), option("repeat", repeat),
                Strides<1>{list(src_blk), list(src_rep)});
    asmvm_keep(SUM_BYTES, sizeof(T));
}

#define ASMVM_EXTREMUM(name, mnemonic)                                                                     \
    template <class T>                                                                                     \
    ASMVM_INLINE void name(ASMVM_PARAMETERS, Order_t order) {                                              \
        const auto best = option("best", at(special_register<T>(EXTREMUM_REGISTER)));                      \
        with_word(order, [&](Word word) { instruction(mnemonic, at(dst), at(src), word, best, ASMVM_OPTIONS); }, \
                  "value_index", "index_value", "value", "index");                                         \
        asmvm_keep(EXTREMUM_BYTES, sizeof(T));                                                             \
    }
ASMVM_EXTREMUM(vcmax, "VCMAX") ASMVM_EXTREMUM(vcmin, "VCMIN")
#undef ASMVM_EXTREMUM

#define ASMVM_GROUPS(name, mnemonic) \
    template <class T>               \
    ASMVM_INLINE void name(ASMVM_PARAMETERS) { instruction(mnemonic, at(dst), at(src), ASMVM_OPTIONS); }
ASMVM_GROUPS(vcgadd, "VCGADD") ASMVM_GROUPS(vcgmax, "VCGMAX") ASMVM_GROUPS(vcgmin, "VCGMIN") ASMVM_GROUPS(vcpadd, "VCPADD")
#undef ASMVM_GROUPS
#undef ASMVM_OPTIONS
#undef ASMVM_PARAMETERS

// The bits of the sum.
ASMVM_INLINE int64_t get_acc_val() { return register_field(SUM_REGISTER, 0, SUM_BYTES); }

// The bits of the extremum, and from bit 32 its index.
ASMVM_INLINE int64_t get_max_min_cnt() {
    return register_field(EXTREMUM_REGISTER, 0, EXTREMUM_BYTES) | register_field(EXTREMUM_REGISTER, 1, EXTREMUM_BYTES) << 32;
}

template <class T>
ASMVM_INLINE void vbrcb(T* dst, const T* src, uint16_t blk, uint16_t rep, uint8_t repeat) {
    instruction("VBRCB", at(dst), at(src), option("repeat", repeat), Strides<1>{list(blk), list(rep)});
}

}  // namespace asmvm::vector_intrinsics
