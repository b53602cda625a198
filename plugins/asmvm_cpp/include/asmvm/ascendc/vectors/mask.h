// The mask that a vector core keeps, and the two ways in which a call says how much it covers.
#pragma once

#include <asmvm/ascendc/vectors/parameters.h>
#include <asmvm/vector_operands.h>

namespace asmvm {

template <class T> inline constexpr int lanes_of = AscendC::ONE_REPEAT_BYTE_SIZE / sizeof(T);

// The bitmap of the first lanes.
ASMVM_INLINE void keep_mask(long long lanes) {
    const auto word = [](long long n) { return n >= 64 ? ~0ull : n <= 0 ? 0 : (1ull << n) - 1; };
    on_vector("SET_MASK", word(lanes), word(lanes - 64));
}
ASMVM_INLINE void keep_bitmap(const uint64_t* bits) { on_vector("SET_MASK", bits[0], bits[1]); }

// A call's mask is a number of lanes, or points to a bitmap of two words.
template <class Mask>
ASMVM_INLINE auto mask_option(Mask mask) {
    if constexpr (std::is_pointer_v<Mask>) return option("mask", list(mask[0], mask[1]));
    else return option("mask", list(mask));
}

// What a call with that mask leaves in the kept one. With vector registers, a number of lanes never goes there.
template <class Mask>
ASMVM_INLINE void leave_mask(Mask mask) {
    if constexpr (std::is_pointer_v<Mask>) keep_bitmap(mask);
    else if constexpr (!has_vector_registers) keep_mask(mask);
}

// The form with a mask and repeats. A call that does not set the mask obeys the kept one.
template <bool SetsMask, class Mask, class... Operands>
ASMVM_INLINE void masked(const char* mnemonic, Mask mask, long long repeats, const Operands&... operands) {
    on_vector(mnemonic, operands..., only_if<SetsMask>(mask_option(mask)), option("repeat", repeats));
    if constexpr (SetsMask) leave_mask(mask);
}

// The form with a count. Without vector registers, it passes through the kept mask and then resets it.
template <bool SetsMask = true, class... Operands>
ASMVM_INLINE void counted(const char* mnemonic, long long count, const Operands&... operands) {
    if constexpr (SetsMask || has_vector_registers) on_vector(mnemonic, operands..., option("count", count));
    else on_vector(mnemonic, operands..., option("repeat", 1));
    if constexpr (SetsMask && !has_vector_registers) on_vector("RESET_MASK");
}

ASMVM_INLINE Strides<2> strides(const AscendC::UnaryRepeatParams& p) {
    return {list(p.dstBlkStride, p.srcBlkStride), list(p.dstRepStride, p.srcRepStride)};
}
ASMVM_INLINE Strides<3> strides(const AscendC::BinaryRepeatParams& p) {
    return {list(p.dstBlkStride, p.src0BlkStride, p.src1BlkStride), list(p.dstRepStride, p.src0RepStride, p.src1RepStride)};
}

}  // namespace asmvm

namespace AscendC {

ASMVM_INLINE void SetMaskCount() { asmvm::on_vector("SET_MASK_MODE", "counter"); }
ASMVM_INLINE void SetMaskNorm() { asmvm::on_vector("SET_MASK_MODE", "normal"); }
// It leaves the mode as it is.
ASMVM_INLINE void ResetMask() { asmvm::on_vector("SET_MASK", -1, -1); }

template <class T, MaskMode = MaskMode::NORMAL>
ASMVM_INLINE void SetVectorMask(uint64_t high, uint64_t low) { asmvm::on_vector("SET_MASK", low, high); }

template <class T, MaskMode Mode = MaskMode::NORMAL>
ASMVM_INLINE void SetVectorMask(int32_t length) {
    if constexpr (Mode == MaskMode::COUNTER) asmvm::on_vector("SET_MASK", length);
    else asmvm::keep_mask(length);
}

}  // namespace AscendC
