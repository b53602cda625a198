// CreateVecIndex.
#pragma once

#include <asmvm/ascendc/vectors/routines.h>

namespace asmvm {

template <class T>
ASMVM_INLINE T advanced(T first, int steps) {
    if constexpr (std::is_integral_v<T>) return T(uint64_t(first) + steps);
    else return T(float(first) + float(steps));
}

// Without vector registers, the scalar unit starts a sequence, and each addition goes on from the one before.
template <class T, class Mask>
ASMVM_INLINE void add_onward(const AscendC::LocalTensor<T>& dst, int from, int to, int step, Mask mask, int blk) {
    masked<true>("VADDS", mask, 1, at(dst[to]), at(dst[from]), step, option("blk", list(blk, blk)));
}

template <class T>
ASMVM_INLINE void count_first_repeat(const AscendC::LocalTensor<T>& dst, T first, int count, int blk) {
    constexpr int BLOCK = 32 / sizeof(T);
    for (int i = 0; i < count && i < BLOCK; ++i) dst.SetValue(i, advanced(first, i));
    set_and_wait<AscendC::HardEvent::S_V>();
    for (int done = BLOCK; done < count; done += BLOCK) {
        add_onward(dst, (done - BLOCK) * blk, done * blk, BLOCK, count - done < BLOCK ? count - done : BLOCK, 1);
        routine_barrier();
    }
}

template <class T, class Mask>
ASMVM_INLINE void count_further_repeats(const AscendC::LocalTensor<T>& dst, Mask mask, int repeats, int blk, int rep) {
    for (int i = 1, stride = rep * 32 / sizeof(T); i < repeats; ++i) {
        add_onward(dst, (i - 1) * stride, i * stride, 256 / sizeof(T), mask, blk);
        routine_barrier();
    }
}

}  // namespace asmvm

namespace AscendC {

template <class T>
ASMVM_INLINE void CreateVecIndex(const LocalTensor<T>& dst, const T& first, uint32_t count) {
    using namespace asmvm;
    constexpr uint32_t LANES = 256 / sizeof(T);
    if constexpr (asmvm::has_vector_registers) {
        on_vector("VCI", at(dst), first, option("count", count));
    } else if constexpr (asmvm::ON_VECTOR) {
        count_first_repeat(dst, first, count < LANES ? count : LANES, 1);
        count_further_repeats(dst, LANES, count / LANES, 1, 8);
        uint32_t rest = count % LANES;
        if (rest && count > LANES) add_onward(dst, count - rest - LANES, count - rest, LANES, rest, 1);
    }
}

template <class T, class Mask>
ASMVM_INLINE void CreateVecIndex(const LocalTensor<T>& dst, const T& first, Mask mask, uint8_t repeats, uint16_t blk,
                                 uint8_t rep) {
    using namespace asmvm;
    constexpr int BLOCK = 32 / sizeof(T);
    if constexpr (asmvm::has_vector_registers) {
        masked<true>("VCI", mask, repeats, at(dst), first, Strides<1>{{blk}, {rep}});
    } else if constexpr (asmvm::ON_VECTOR) {
        if constexpr (std::is_pointer_v<Mask>) {
            for (int i = 0; i < 8 * BLOCK; ++i) {
                if (mask[i / 64] >> i % 64 & 1) dst.SetValue(i / BLOCK * BLOCK * blk + i % BLOCK, advanced(first, i));
            }
            set_and_wait<HardEvent::S_V>();
        } else {
            asmvm_assert(mask >= BLOCK, "with a mask of less than a block, 2201's CreateVecIndex reads before its destination");
            count_first_repeat(dst, first, mask, blk);
        }
        count_further_repeats(dst, mask, repeats, blk, rep);
    }
}

}  // namespace AscendC
