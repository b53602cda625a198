// Each vector function fills some rows of 64 numbers. The rows of `x` are floats, and then indices.
#include "kernel_operator.h"

using namespace AscendC;
using namespace AscendC::Reg;

constexpr int ROW = 64, ROWS = 25;
constexpr auto UPDATE = PostLiteral::POST_MODE_UPDATE;
constexpr CastTrait NARROW = {RegLayout::ZERO, SatMode::NO_SAT, MaskMergeMode::ZEROING, RoundMode::CAST_FLOOR};
constexpr DivSpecificMode EXACT = {MaskMergeMode::ZEROING, false, DivAlgo::PRECISION_0ULP_FTZ_FALSE};

__simd_callee__ inline void square(RegTensor<float>& result, RegTensor<float> value, MaskReg mask) {
    Mul(value, value, value, mask);
    result = value;
}

// Rows 0 and 1.
__simd_vf__ inline void tail(__ubuf__ float* z, __ubuf__ float* x, uint32_t count) {
    RegTensor<float> value, squared;
    MaskReg live;
    for (uint16_t i = 0; i < 2; ++i) {
        live = UpdateMask<float>(count);
        LoadAlign<float, UPDATE>(value, x, ROW);
        square(squared, value, live);
        Sub(squared, squared, value, live);
        StoreAlign(z, squared, CreateAddrReg<float>(i, ROW), live);
    }
}

// Rows 2 to 7.
__simd_vf__ inline void mixed(__ubuf__ float* z, __ubuf__ float* x) {
    RegTensor<float> rows[2], result;
    RegTensor<uint32_t> indices;
    RegTensor<int32_t> whole;
    MaskReg all = CreateMask<float>(), positive;
    for (uint16_t i = 0; i < 2; ++i) LoadAlign(rows[i], x + i * ROW);
    ShiftRights((RegTensor<uint32_t>&)result, (RegTensor<uint32_t>&)rows[0], 31, all);
    StoreAlign(z, result, all);
    Compares<float, CMPMODE::GT>(positive, rows[0], 0, all);
    Select(result, rows[0], rows[1], positive);
    StoreAlign(z + ROW, result, all);
    Cast<int32_t, float, NARROW>(whole, rows[1], all);
    StoreAlign((__ubuf__ int32_t*)z + 2 * ROW, whole, all);
    LoadAlign(indices, (__ubuf__ uint32_t*)x + 2 * ROW);
    Gather(result, x, indices, all);
    StoreAlign(z + 3 * ROW, result, all);
    Duplicate(rows[0], 0x1p-140f);
    Div(result, rows[0], rows[1], all);
    StoreAlign(z + 4 * ROW, result, all);
    Div<float, &EXACT>(result, rows[0], rows[1], all);
    StoreAlign(z + 5 * ROW, result, all);
}

// Rows 8 and 9.
__simd_vf__ inline void keep_positive(__ubuf__ float* z, __ubuf__ float* x) {
    RegTensor<float> value;
    MaskReg all = CreateMask<float>(), positive;
    UnalignRegForStore out;
    Reg::ClearSpr<SpecialPurposeReg::AR>();
    for (uint16_t i = 0; i < 2; ++i) {
        LoadAlign(value, x + i * ROW);
        Compares<float, CMPMODE::GT>(positive, value, 0, all);
        Squeeze<float, Reg::GatherMaskMode::STORE_REG>(value, value, positive);
        StoreUnAlign(z, value, out);
    }
#ifndef NO_FLUSH
    StoreUnAlignPost(z, out);
#endif
}

// Rows 10 and 11.
__simd_vf__ inline void pairs(__ubuf__ int64_t* z, __ubuf__ int64_t* x, uint32_t count) {
    RegTensor<int64_t, RegTraitNumTwo> value, other;
    MaskReg live = UpdateMask<int64_t, RegTraitNumTwo>(count), negative;
    LoadAlign(value, x);
    Compares<int64_t, CMPMODE::LT>(negative, value, 0, live);
    Adds(other, value, 1, live);
    Select(value, other, value, negative);
    StoreAlign(z, value, live);
}

// Rows 22 to 24: stores of a pair that overlap, and need no barrier.
__simd_vf__ inline void overlapping(__ubuf__ int64_t* z) {
    RegTensor<int64_t, RegTraitNumTwo> value;
    MaskReg all = CreateMask<int64_t, MaskPattern::ALL, RegTraitNumTwo>();
    Duplicate(value, 9);
    for (uint16_t i = 0; i < 2; ++i) StoreAlign(z + 32 * i, value, all);
}

// Row 12: more masks than the chip has, and more streams, one after another.
template <int Count>
__simd_callee__ inline void nested(__ubuf__ float* z, RegTensor<float>& value) {
    MaskReg all = CreateMask<float>();
    if constexpr (Count > 0) nested<Count - 1>(z, value);
    Adds(value, value, 1, all);
    Store(z + Count, value, 1);
}

constexpr CastTrait MERGED = {RegLayout::UNKNOWN, SatMode::SAT, MaskMergeMode::MERGING, RoundMode::CAST_FLOOR};
constexpr CastTrait WRAPPED = {RegLayout::ZERO, SatMode::NO_SAT, MaskMergeMode::ZEROING, RoundMode::CAST_RINT};

// Rows 15 to 19.
__simd_vf__ inline void conversions(__ubuf__ int32_t* z, __ubuf__ float* x) {
    RegTensor<float> value;
    RegTensor<int32_t> whole;
    RegTensor<int64_t, RegTraitNumTwo> wide, falling;
    MaskReg all = CreateMask<uint8_t>(), kept = MoveMask<float>();
    LoadAlign(value, x);
    Duplicate(whole, 77);
    Cast<int32_t, float, MERGED>(whole, value, kept);
    StoreAlign(z, whole, all);
    Cast<int64_t, int32_t, layoutZMrgZ>(wide, whole, all);
    Arange<int64_t, IndexOrder::DECREASE_ORDER>(falling, 5);
    Add(wide, wide, falling, all);
    StoreAlign((__ubuf__ int64_t*)(z + ROW), wide, all);
    Cast<int32_t, int64_t, WRAPPED>(whole, wide, kept);
    StoreAlign(z + 3 * ROW, whole, all);
    RegTensor<half> halves;
    MaskReg thirds = CreateMask<half, MaskPattern::M3>();
    Arange(halves, 1);
    Log2(halves, halves, thirds);
    StoreAlign((__ubuf__ half*)(z + 4 * ROW), halves, all);
}

__simd_vf__ inline void overflow(__ubuf__ int16_t* z) {
    RegTensor<int32_t> wide;
    RegTensor<int16_t> narrow;
    MaskReg all = CreateMask<int16_t>();
    Arange(wide, 32760);
    Cast<int16_t, int32_t, WRAPPED>(narrow, wide, all);
    StoreAlign(z, narrow, all);
}

__global__ __vector__ void registers(__gm__ float* z, __gm__ float* x) {
    LocalTensor<float> in(TPosition::VECIN, 0, 3 * ROW), out(TPosition::VECOUT, 1024, ROWS * ROW);
    GlobalTensor<float> from, to;
    from.SetGlobalBuffer(x);
    to.SetGlobalBuffer(z);
    AscendC::DataCopy(in, from, 3 * ROW);
    AscendC::Duplicate(out, 0.0f, ROWS * ROW);
    PipeBarrier<PIPE_ALL>();
    auto source = (__ubuf__ float*)in.GetPhyAddr(), rows = (__ubuf__ float*)out.GetPhyAddr();
    asc_vf_call<tail>(rows, source, 100);
    mixed(rows + 2 * ROW, source);
    VF_CALL<keep_positive>(rows + 8 * ROW, source);
    pairs((__ubuf__ int64_t*)(rows + 10 * ROW), (__ubuf__ int64_t*)source, 50);
    const float kept = GetSpr<SpecialPurposeReg::AR>() / sizeof(float);
    __VEC_SCOPE__ {
        RegTensor<float> value;
        MaskReg all = CreateMask<float>();
        Duplicate(value, kept);
        nested<9>(rows + 12 * ROW, value);
        // Rows 13 and 14.
        UnalignRegForLoad state;
#ifndef NO_PRIMING
        LoadUnAlignPre(state, source + 3);
#endif
        LoadUnAlign(value, state, source + 3);
        StoreAlign(rows + 13 * ROW, value, all);
#ifndef NO_BARRIER
        LocalMemBar<MemType::VEC_STORE, MemType::VEC_LOAD>();
#endif
        RegTensor<float> second;
        LoadAlign<float, LoadDist::DIST_BRC_B32>(second, rows + 13 * ROW + 1);
        StoreAlign(rows + 14 * ROW, second, all);
        asc_dump<float>(value, 1, 3);
        asc_dump<float>(source, 2, 2);
    }
    SetVectorMask<float>(0, 0x00FF00FF00FF00FF);
    conversions((__ubuf__ int32_t*)(rows + 15 * ROW), source);
    ResetMask();
    // Rows 20 and 21.
    overflow((__ubuf__ int16_t*)(rows + 20 * ROW));
    SetCtrlSpr<60, 60>(0);
    overflow((__ubuf__ int16_t*)(rows + 21 * ROW));
    ResetCtrlSpr<60, 60>();
    overlapping((__ubuf__ int64_t*)(rows + 22 * ROW));
    PipeBarrier<PIPE_ALL>();
    AscendC::DataCopy(to, out, ROWS * ROW);
}
