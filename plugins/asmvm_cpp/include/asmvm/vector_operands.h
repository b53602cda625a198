// What the vector intrinsics and Ascend C's vector calls share: strides, modes and the special registers.
#pragma once

#include <asmvm/instruction.h>

namespace asmvm {

// The options `blk` and `rep`.
template <int Operands>
struct Strides {
    List<Operands> blk, rep;
};

template <int Operands>
struct Writer<Strides<Operands>> {
    static ASMVM_INLINE void write(const Strides<Operands>& strides) {
        put(option("blk", strides.blk));
        put(option("rep", strides.rep));
    }
};

ASMVM_INLINE Strides<2> reduction_strides(int32_t dst_rep, int32_t blk, int32_t rep) {
    return {list(1, blk), list(dst_rep, rep)};
}

// Calls `use` with the word that an enumerator stands for. A word must be constant, so each has a branch of its own.
template <class Enum, class Use, class... Words>
ASMVM_INLINE void with_word(Enum choice, const Use& use, Words... words) {
    int number = 0;
    if (!((number++ == int(choice) && (use(Word{words}), true)) || ...)) asmvm_not_modelled("this mode of the call");
}

// The same for the patterns of VCOMPRESS, which are numbered from 1.
template <class Use>
ASMVM_INLINE void with_pattern(int pattern, const Use& use) {
    switch (pattern) {
        case 1: return use(Word{"P0101"});
        case 2: return use(Word{"P1010"});
        case 3: return use(Word{"P0001"});
        case 4: return use(Word{"P0010"});
        case 5: return use(Word{"P0100"});
        case 6: return use(Word{"P1000"});
        case 7: return use(Word{"P1111"});
        default: asmvm_assert(false, "the pattern must be 1 to 7");
    }
}

// Where the special registers lie in `spr`.
constexpr int COMPARE_MASK = 0, SUM_REGISTER = 32, EXTREMUM_REGISTER = 48, KEPT_COUNT = 64, MERGE_COUNTS = 96;

template <class T>
ASMVM_INLINE T* special_register(int offset) { return static_cast<T*>(asmvm_on_chip("spr", offset, 0)); }

template <class T = uint8_t>
ASMVM_INLINE auto compare_mask() { return at(special_register<T>(COMPARE_MASK)); }

// For an instruction that is given a number in place of a pointer.
template <class T>
ASMVM_INLINE auto at_ub(long long address) { return at(static_cast<T*>(asmvm_on_chip("ub", address, 0))); }

}  // namespace asmvm
