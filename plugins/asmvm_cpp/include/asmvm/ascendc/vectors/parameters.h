// The constants, modes and strides that vector calls take.
#pragma once

#include <asmvm/ascendc/tensors.h>

namespace AscendC {

constexpr int32_t DEFAULT_BLK_NUM = 8, DEFAULT_BLK_STRIDE = 1, DEFAULT_REDUCE_DST_REP_STRIDE = 1;
constexpr uint8_t DEFAULT_REPEAT_STRIDE = 8, HALF_DEFAULT_REPEAT_STRIDE = 4, ONE_FOURTH_DEFAULT_REPEAT_STRIDE = 2;
constexpr uint8_t MAX_REPEAT_TIMES = 255, ONE_REPEAT_FLOAT_SIZE = 64, ONE_REPEAT_HALF_SIZE = 128;
constexpr uint16_t ONE_BLK_SIZE = 32, ONE_REPEAT_BYTE_SIZE = 256;
constexpr uint64_t FULL_MASK = ~0ull, MASK_PLACEHOLDER = 0, MASK_PLACEHOLDER_LIST[2] = {};

enum class MaskMode : uint8_t { NORMAL, COUNTER };
enum class RoundMode : uint8_t { CAST_NONE, CAST_RINT, CAST_FLOOR, CAST_CEIL, CAST_ROUND, CAST_TRUNC, CAST_ODD, CAST_HYBRID, UNKNOWN = 0xFF };
enum class CMPMODE : uint8_t { LT, GT, EQ, LE, GE, NE };
enum class SELMODE : uint8_t { VSEL_CMPMASK_SPR, VSEL_TENSOR_SCALAR_MODE, VSEL_TENSOR_TENSOR_MODE };
enum class ReduceOrder : uint8_t { ORDER_VALUE_INDEX, ORDER_INDEX_VALUE, ORDER_ONLY_VALUE, ORDER_ONLY_INDEX };
enum class ReduceType { NONE = -1, SUM, MAX, MIN };

struct UnaryRepeatParams {
    uint16_t dstBlkStride = 1, srcBlkStride = 1;
    uint8_t dstRepStride = 8, srcRepStride = 8;
    bool halfBlock = false, repeatStrideMode = false, strideSizeMode = false;
    uint32_t blockNumber = 8;

    UnaryRepeatParams() = default;
    ASMVM_INLINE UnaryRepeatParams(uint16_t dst_blk, uint16_t src_blk, uint8_t dst_rep, uint8_t src_rep, bool high = false)
        : dstBlkStride(dst_blk), srcBlkStride(src_blk), dstRepStride(dst_rep), srcRepStride(src_rep), halfBlock(high) {}
};

struct BinaryRepeatParams {
    uint8_t dstBlkStride = 1, src0BlkStride = 1, src1BlkStride = 1, dstRepStride = 8, src0RepStride = 8, src1RepStride = 8;
    bool repeatStrideMode = false, strideSizeMode = false;
    uint32_t blockNumber = 8;

    BinaryRepeatParams() = default;
    ASMVM_INLINE BinaryRepeatParams(uint8_t dst_blk, uint8_t a_blk, uint8_t b_blk, uint8_t dst_rep, uint8_t a_rep, uint8_t b_rep)
        : dstBlkStride(dst_blk), src0BlkStride(a_blk), src1BlkStride(b_blk),
          dstRepStride(dst_rep), src0RepStride(a_rep), src1RepStride(b_rep) {}
};

struct BrcbRepeatParams {
    uint16_t dstBlkStride = 1, dstRepStride = 8;

    BrcbRepeatParams() = default;
    ASMVM_INLINE BrcbRepeatParams(uint16_t blk, uint16_t rep) : dstBlkStride(blk), dstRepStride(rep) {}
};

// Which of two tensors gives only its first element.
struct BinaryConfig {
    int8_t scalarTensorIndex = 1;
};
inline constexpr BinaryConfig DEFAULT_BINARY_CONFIG{};
struct BinaryDefaultType {};

// Every choice gives the same result here, which is at least as close as the chip's.
#define ASMVM_PRECISION(Name, DEFAULT, ...)           \
    enum class Name##Algo { INTRINSIC, __VA_ARGS__ }; \
    struct Name##Config {                             \
        Name##Algo algo = Name##Algo::INTRINSIC;      \
    };                                                \
    inline constexpr Name##Config DEFAULT{};
#define ASMVM_ONE_ULP PRECISION_1ULP_FTZ_TRUE, PRECISION_1ULP_FTZ_FALSE
ASMVM_PRECISION(Exp, DEFAULT_EXP_CONFIG, ASMVM_ONE_ULP)
ASMVM_PRECISION(Ln, DEFAULT_LN_CONFIG, ASMVM_ONE_ULP)
ASMVM_PRECISION(Reciprocal, DEFAULT_RECIPROCAL_CONFIG, ASMVM_ONE_ULP)
ASMVM_PRECISION(Sqrt, DEFAULT_SQRT_CONFIG, FAST_INVERSE, ASMVM_ONE_ULP, PRECISION_0ULP_FTZ_FALSE)
ASMVM_PRECISION(Rsqrt, DEFAULT_RSQRT_CONFIG, FAST_INVERSE, ASMVM_ONE_ULP, PRECISION_0ULP_FTZ_FALSE)
ASMVM_PRECISION(Div, DEFAULT_DIV_CONFIG, DIFF_COMPENSATION, ASMVM_ONE_ULP, PRECISION_0ULP_FTZ_TRUE, PRECISION_0ULP_FTZ_FALSE)
#undef ASMVM_ONE_ULP
#undef ASMVM_PRECISION

}  // namespace AscendC
