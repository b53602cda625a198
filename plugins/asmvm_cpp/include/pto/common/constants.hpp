// The library's sizes, and its encoding of values to pad with.
#pragma once

#include <pto/common/memory.hpp>

namespace pto {

constexpr int DYNAMIC = -1;

constexpr int BLOCK_BYTE_SIZE = 32, BLOCK_LEN = 16, REPEAT_BYTE = 256, REPEAT_MAX = 255, REPEAT_STRIDE_MAX = 255;
constexpr uint64_t BLOCK_MAX_PER_REPEAT = 8, MASK_LEN = 64;
constexpr uint32_t SHIFT_BLOCK_LEN = 4, SHIFT_BLOCK_BYTE = 5, SHIFT_FRACTAL_BYTE = 9;
constexpr uint32_t TMP_UB_OFFSET = 184 << 10, TMP_UB_SIZE = 8 << 10;

constexpr int C0_SIZE_BYTE = 32, ACC_C0_SIZE = 16, CUBE_BLOCK_SIZE = 512, FIXP_BURST_UNIT_LEN = 64;
constexpr int FRACTAL_NZ_ROW = 16, FRACTAL_ZZ_ROW = 16;
constexpr uint32_t BLOCK_SIZE = 32, B4_C0_SIZE = 64;
constexpr int MX_ROW_LEN = 16, MX_COL_LEN = 2, MX_BLOCK_SIZE = 32;
constexpr int HIF4_ROW_LEN = 16, HIF4_COL_LEN = 4, HIF4_BLOCK_SIZE = 64;

namespace TileConfig {
constexpr int alignedSize = 32, fixedRowSize = 16, fixedColSize = 16, fixedMxRowSize = 16, fixedMxColSize = 2;
constexpr int fractalABSize = 512, fractalCSize = 1024, fractalMxSize = 32;
}  // namespace TileConfig

// A value of one's own is its bits, marked with CustomBase.
template <class T>
constexpr PadValue PadValueCustom(T value) {
    uint64_t bits;
    if constexpr (std::is_integral_v<T>) bits = static_cast<uint32_t>(static_cast<std::make_unsigned_t<T>>(value));
    else if constexpr (sizeof(T) == 2) bits = __builtin_bit_cast(uint16_t, value);
    else bits = __builtin_bit_cast(uint32_t, static_cast<float>(value));
    return PadValue(uint64_t(PadValue::CustomBase) | bits);
}
template <auto Value>
inline constexpr PadValue PadCustom =
    PadValueCustom(std::conditional_t<std::is_integral_v<decltype(Value)>, uint32_t, float>(Value));
constexpr bool isCustomPadValue(PadValue pad) { return pad >= PadValue::CustomBase; }
constexpr uint32_t getCustomPadBits(PadValue pad) { return uint32_t(pad); }

template <MaskPattern Pattern>
constexpr int GetTimesByMask() {
    return Pattern == MaskPattern::P1111 ? 1 : Pattern <= MaskPattern::P1010 ? 2 : 4;
}

template <class T>
constexpr TileLayoutCustom GetTileLayoutCustom() {
    using L = TileLayoutCustom;
    if (!T::isBoxedLayout) return T::isRowMajor ? L::ND : L::DN;
    if (T::SFractalSize != TileConfig::fractalABSize) return L::NONE;
    return T::isInnerRowMajor ? (T::isRowMajor ? L::ZZ : L::NZ) : (T::isRowMajor ? L::ZN : L::NONE);
}

}  // namespace pto
