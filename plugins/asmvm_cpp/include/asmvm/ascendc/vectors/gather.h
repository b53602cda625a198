// Gathers and scatters within UB.
#pragma once

#include <asmvm/ascendc/vectors/mask.h>

namespace AscendC {

struct GatherRepeatParams {
    GatherRepeatParams() = default;
    ASMVM_INLINE GatherRepeatParams(uint8_t block, uint8_t repeat) : dstRepStride(repeat), dstBlkStride(block) {}
    uint32_t blockNumber = 8;
    uint16_t dstRepStride = 8;
    uint8_t dstBlkStride = 1, src0BlkStride = 1, src1BlkStride = 1, src0RepStride = 8, src1RepStride = 8;
    bool repeatStrideMode = false, strideSizeMode = false;
};

enum class GatherMaskMode : uint8_t { VERSION_V1, VERSION_V2 };

struct GatherMaskParams {
    GatherMaskParams() = default;
    ASMVM_INLINE GatherMaskParams(uint8_t block, uint16_t repeats, uint16_t source, uint8_t bits)
        : src0BlockStride(block), repeatTimes(repeats), src0RepeatStride(source), src1RepeatStride(bits) {}
    uint8_t src0BlockStride = 1;
    uint16_t repeatTimes = 0, src0RepeatStride = 8;
    uint8_t src1RepeatStride = 8;
};

}  // namespace AscendC

namespace asmvm {

template <class T, class Choice, class... More>
ASMVM_INLINE void compress(const AscendC::LocalTensor<T>& dst, const AscendC::LocalTensor<T>& src, Choice choice, uint32_t count,
                           const AscendC::GatherMaskParams& params, More... more) {
    on_vector("VCOMPRESS", at(dst), at(src), choice, option("total", at(special_register<uint64_t>(KEPT_COUNT))), option("count", count),
          option("repeat", params.repeatTimes), option("blk", params.src0BlockStride), option("rep", params.src0RepeatStride),
          more...);
}

// 2201's routine passes `mask` through the kept mask, and leaves that in normal mode.
ASMVM_INLINE uint64_t finish_compressing(uint32_t mask) {
    if constexpr (!ON_VECTOR) return 0;
    if constexpr (!has_vector_registers) on_vector("SET_MASK", mask), AscendC::SetMaskNorm();
    return *special_register<uint64_t>(KEPT_COUNT);
}

}  // namespace asmvm

namespace AscendC {

template <class T, class Mask>
ASMVM_INLINE void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets,
                         uint32_t base, Mask mask, uint8_t repeats, uint16_t stride) {
    using namespace asmvm;
    masked<true>("VGATHER", mask, repeats, at(dst), at(src), at(offsets), option("base", base), option("rep", list(stride)));
}
template <class T>
ASMVM_INLINE void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets,
                         uint32_t base, uint32_t count) {
    using namespace asmvm;
    if constexpr (has_vector_registers) {
        counted("VGATHER", count, at(dst), at(src), at(offsets), option("base", base));
    } else {
        // 2201's routine takes the whole repeats, whose number it keeps in 8 bits, and then the rest.
        const uint32_t rest = count % lanes_of<T>, done = count - rest;
        if (uint8_t repeats = done / lanes_of<T>) Gather(dst, src, offsets, base, lanes_of<T>, repeats, DEFAULT_REPEAT_STRIDE);
        if (rest) Gather(dst[done], src, offsets[done], base, rest, 1, DEFAULT_REPEAT_STRIDE);
    }
}

template <class T, class Mask>
ASMVM_INLINE void Scatter(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets,
                          uint32_t base, Mask mask, uint8_t repeats, uint16_t stride) {
    using namespace asmvm;
    masked<true>("VSCATTER", mask, repeats, at(dst), at(src), at(offsets), option("base", base), option("rep", list(stride)));
}
template <class T>
ASMVM_INLINE void Scatter(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets,
                          uint32_t base, uint32_t count) {
    using namespace asmvm;
    counted("VSCATTER", count, at(dst), at(src), at(offsets), option("base", base));
}

template <class T>
ASMVM_INLINE void Gatherb(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets,
                          uint8_t repeats, const GatherRepeatParams& params) {
    using namespace asmvm;
    if constexpr (!has_vector_registers) ResetMask();
    on_vector("VGATHERB", at(dst), at(src), at(offsets), option("repeat", repeats), option("blk", params.dstBlkStride),
          option("rep", params.dstRepStride));
}

template <class T, class U, GatherMaskMode = GatherMaskMode::VERSION_V2>
ASMVM_INLINE void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<U>& bits, bool is_counted,
                             uint32_t mask, const GatherMaskParams& params, uint64_t& kept) {
    using namespace asmvm;
    static_assert(sizeof(U) == sizeof(T), "GatherMask needs a pattern whose elements are as wide as the data's");
    compress(dst, src, at(bits), is_counted ? mask : 256 / sizeof(T), params, option("bits_rep", params.src1RepeatStride));
    kept = finish_compressing(mask);
}

template <class T, GatherMaskMode = GatherMaskMode::VERSION_V2>
ASMVM_INLINE void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint8_t pattern, bool is_counted,
                             uint32_t mask, const GatherMaskParams& params, uint64_t& kept) {
    using namespace asmvm;
    uint32_t count = is_counted ? mask : 256 / sizeof(T);
    with_pattern(pattern, [&](Word word) { compress(dst, src, word, count, params); });
    kept = finish_compressing(mask);
}

}  // namespace AscendC
