// The scalar unit's arithmetic on bits, and its special registers.
#pragma once

#include <asmvm/core.h>
#include <asmvm/intrinsics/arguments.h>

ASMVM_INLINE uint64_t sbitset0(uint64_t bits, int64_t position) { return bits & ~(1ULL << position); }
ASMVM_INLINE uint64_t sbitset1(uint64_t bits, int64_t position) { return bits | 1ULL << position; }
ASMVM_INLINE int64_t bcnt0(uint64_t bits) { return __builtin_popcountll(~bits); }
ASMVM_INLINE int64_t bcnt1(uint64_t bits) { return __builtin_popcountll(bits); }
// The position of the lowest such bit, or -1.
ASMVM_INLINE int64_t sff0(uint64_t bits) { return __builtin_ffsll(~bits) - 1; }
ASMVM_INLINE int64_t sff1(uint64_t bits) { return __builtin_ffsll(bits) - 1; }
ASMVM_INLINE int64_t clz(uint64_t bits) { return bits ? __builtin_clzll(bits) : 64; }
// How many bits after the sign equal it, or -1 if all do.
ASMVM_INLINE int64_t sflbits(int64_t bits) { return bits == 0 || bits == -1 ? -1 : __builtin_clrsbll(bits); }

namespace asmvm {

// `mode` is the last letter of the intrinsic: floor, ceil, or to the nearest with ties away from zero or to even.
ASMVM_INLINE int32_t rounded_to_int32(float value, char mode) {
    if (!(__builtin_fabsf(value) < 0x1p31f)) return value != value ? 0 : value > 0 ? INT32_MAX : INT32_MIN;
    const int32_t whole = value;
    const float rest = value - whole, size = __builtin_fabsf(rest);
    const bool goes_out = mode == 'f' ? rest < 0 : mode == 'c' ? rest > 0 : size > 0.5f || (size == 0.5f && (mode == 'a' || whole % 2));
    return whole + goes_out * (rest < 0 ? -1 : 1);
}

}  // namespace asmvm

ASMVM_INLINE int32_t conv_f322s32f(float value) { return asmvm::rounded_to_int32(value, 'f'); }
ASMVM_INLINE int32_t conv_f322s32c(float value) { return asmvm::rounded_to_int32(value, 'c'); }
ASMVM_INLINE int32_t conv_f322s32a(float value) { return asmvm::rounded_to_int32(value, 'a'); }
ASMVM_INLINE int32_t conv_f322s32r(float value) { return asmvm::rounded_to_int32(value, 'r'); }
// An inexact result is the odd one of its two neighbours.
ASMVM_INLINE half conv_f322f16o(float value) {
    const half nearest = value;
    if (nearest == value || value != value) return nearest;
    const bool is_beyond = __builtin_fabsf(nearest) > __builtin_fabsf(value);
    return __builtin_bit_cast(half, uint16_t((__builtin_bit_cast(uint16_t, nearest) - is_beyond) | 1));
}

ASMVM_INLINE constexpr uint64_t get_imm(uint64_t value) { return value; }
ASMVM_INLINE constexpr uint64_t get_imm(uint16_t low, uint16_t second, uint16_t third = 0, uint16_t high = 0) {
    return low | uint64_t(second) << 16 | uint64_t(third) << 32 | uint64_t(high) << 48;
}

// A chip gives each core a number of its own. Here the cube cores come first.
ASMVM_INLINE int64_t get_coreid() {
    return asmvm::ON_CUBE ? get_block_idx() : get_block_num() + get_block_idx() * get_subblockdim() + get_subblockid();
}
ASMVM_INLINE int64_t get_pc() { return 0; }

// Loading the line early is what a later stale read would show.
ASMVM_INLINE void dc_preload(const volatile void* start, int64_t bytes) { static_cast<const volatile uint8_t*>(start)[bytes]; }

enum mem_t : int {};
ASMVM_UNMODELLED(hset_flag) ASMVM_UNMODELLED(hwait_flag)
ASMVM_UNMODELLED(get_arch_ver) ASMVM_UNMODELLED(get_status) ASMVM_UNMODELLED(get_overflow_status)
ASMVM_UNMODELLED(get_condition_flag) ASMVM_UNMODELLED(set_condition_flag) ASMVM_UNMODELLED(get_lpcnt) ASMVM_UNMODELLED(set_lpcnt)
ASMVM_UNMODELLED(get_l2_in_main) ASMVM_UNMODELLED(get_l2_vaddr_base) ASMVM_UNMODELLED(get_para_base)
ASMVM_UNMODELLED(get_smmu_tag_ver) ASMVM_UNMODELLED(get_stack_phy_base) ASMVM_UNMODELLED(get_sys_va_base)
ASMVM_UNMODELLED(get_thread_dim) ASMVM_UNMODELLED(get_thread_id) ASMVM_UNMODELLED(get_ffts_base_addr)
ASMVM_UNMODELLED(set_pcie_rd_ctrl)
ASMVM_UNMODELLED(set_data_exp_0) ASMVM_UNMODELLED(set_data_exp_1) ASMVM_UNMODELLED(set_data_exp_2) ASMVM_UNMODELLED(set_data_exp_3)

#define ASMVM_IMAGE_REGISTERS(a, b, c, d, e) \
    ASMVM_UNMODELLED(set_aipp_spr_##a) ASMVM_UNMODELLED(set_aipp_spr_##b) ASMVM_UNMODELLED(set_aipp_spr_##c) \
    ASMVM_UNMODELLED(set_aipp_spr_##d) ASMVM_UNMODELLED(set_aipp_spr_##e)
ASMVM_IMAGE_REGISTERS(0, 1, 2, 3, 4) ASMVM_IMAGE_REGISTERS(5, 6, 7, 8, 9) ASMVM_IMAGE_REGISTERS(10, 11, 12, 13, 14)
ASMVM_IMAGE_REGISTERS(15, 16, 17, 18, 19) ASMVM_IMAGE_REGISTERS(20, 21, 22, 23, 24)
#undef ASMVM_IMAGE_REGISTERS
