// Intrinsics that gather, transpose and sort within UB.
#pragma once

#include <asmvm/intrinsics/vector_strides.h>

namespace asmvm::vector_intrinsics {

// The table is given by its address, which need not start a block.
template <class T>
ASMVM_INLINE void vgather(T* dst, const uint32_t* offsets, uint32_t table, uint16_t rep, uint8_t repeat) {
    instruction("VGATHER", at(dst), at_ub<T>(0), at(offsets), option("base", table), option("repeat", repeat),
                option("rep", list(rep)));
}

template <class T>
ASMVM_INLINE void vgatherb(T* dst, const uint32_t* offsets, uint32_t table, uint16_t rep, uint8_t blk, uint8_t repeat) {
    instruction("VGATHERB", at(dst), at_ub<T>(table), at(offsets), option("repeat", repeat), option("blk", blk),
                option("rep", rep));
}

// Pattern 0 chooses by `bits`.
template <class T, class Bits, class Pattern>
ASMVM_INLINE void vreducev2(T* dst, const T* src, const Bits* bits, uint16_t repeat, uint8_t blk, Pattern chosen, uint16_t rep,
                            uint8_t bits_rep) {
    const uint8_t pattern = static_cast<uint8_t>(chosen);
    const auto compress = [&](auto choice, auto... more) {
        instruction("VCOMPRESS", at(dst), at(src), choice, option("total", at(special_register<uint64_t>(KEPT_COUNT))),
                    option("repeat", repeat), option("blk", blk), option("rep", rep), more...);
    };
    if (pattern == 0) compress(at(reinterpret_cast<const uint8_t*>(bits)), option("bits_rep", bits_rep));
    else with_pattern(pattern, compress);
}

// How many elements vreducev2 kept.
ASMVM_INLINE int64_t get_rsvd_cnt() { return *special_register<uint64_t>(KEPT_COUNT); }

template <class T>
ASMVM_INLINE void vtranspose(T* dst, const T* src) { instruction("VTRANSPOSE", at(dst), at(src)); }

enum ub_addr8_t { VA0, VA1, VA2, VA3, VA4, VA5, VA6, VA7 };
enum vpart_t { L128, H128 };

template <class Entry>
ASMVM_INLINE void set_va_reg_sb(ub_addr8_t va, const Entry* n) {
    instruction("SET_VA", va, list(n[0], n[1], n[2], n[3]), list(n[4], n[5], n[6], n[7]));
}

// Half a block holds 8 addresses, in blocks.
template <class Word64>
ASMVM_INLINE void vld_va_reg(ub_addr8_t va, const Word64* packed, vpart_t part) {
    const uint64_t low = packed[2 * part], high = packed[2 * part + 1];
    const auto four = [](uint64_t n) {
        return list((n & 0xffff) * 32, (n >> 16 & 0xffff) * 32, (n >> 32 & 0xffff) * 32, (n >> 48) * 32);
    };
    instruction("SET_VA", va, four(low), four(high));
}

#define ASMVM_TRANSPOSE(width)                                                                                         \
    template <class T = uint##width##_t>                                                                               \
    ASMVM_INLINE void scatter_vnchwconv_b##width(ub_addr8_t dst, ub_addr8_t src, uint8_t repeat, uint16_t dst_rep,     \
                                                 uint16_t src_rep, bool dst_high = false, bool src_high = false) {     \
        instruction("VTRANSPOSE_BLOCKS", at_ub<T>(0), at_ub<T>(0), option("va", list(dst, src)), option("repeat", repeat), \
                    option("rep", list(dst_rep, src_rep)), option("dst_high", dst_high), option("src_high", src_high)); \
    }
ASMVM_TRANSPOSE(8) ASMVM_TRANSPOSE(16) ASMVM_TRANSPOSE(32)
#undef ASMVM_TRANSPOSE

template <class T>
ASMVM_INLINE void vbitsort(T* dst, const T* values, const uint32_t* indices, uint8_t repeat) {
    instruction("VSORT32", at(dst), at(values), at(indices), option("repeat", repeat));
}

// `lengths` has 16 bits for each list. `config` has the repeats in bits 0 to 7, a bit for each list that takes part in
// 8 to 11, and in bit 12 whether to stop once a list has run out.
template <class T>
ASMVM_INLINE void vmrgsort4(T* dst, T* const* lists, uint64_t lengths, uint64_t config) {
    const auto merge = [&](auto... sources) {
        const auto each = list(lengths & 0xffff, lengths >> 16 & 0xffff, lengths >> 32 & 0xffff, lengths >> 48);
        instruction("VMRGSORT", at(dst), at(sources)..., option("lengths", each), option("repeat", config & 0xff),
                    option("exhausted", config >> 12 & 1), option("taken", at(special_register<uint16_t>(MERGE_COUNTS))));
    };
    const int used = config >> 8 & 0xf;
    if (used == 0b0011) merge(lists[0], lists[1]);
    else if (used == 0b0111) merge(lists[0], lists[1], lists[2]);
    else if (used == 0b1111) merge(lists[0], lists[1], lists[2], lists[3]);
    else asmvm_assert(false, "vmrgsort4 merges the first two, three or four of its lists");
}

// 16 bits for each list: how many records it gave to the last merge.
ASMVM_INLINE int64_t get_vms4_sr() { return *special_register<int64_t>(MERGE_COUNTS); }

}  // namespace asmvm::vector_intrinsics
