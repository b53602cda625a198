// The library's attributes and enumerations.
#pragma once

#include <asmvm/core.h>
#include <cstddef>
#include <cstdint>
#include <pto/common/arch_macro.hpp>
#include <type_traits>

#ifndef AICORE
#define AICORE
#endif
#define PTO_INLINE ASMVM_INLINE
#define PTO_INST ASMVM_INLINE
#define PTO_INTERNAL ASMVM_INLINE
#define OP_NAME(name)
#define OP_TYPE(name)
#define PTO_STATIC_ASSERT(...) static_assert(__VA_ARGS__)
#define PTO_CPU_ASSERT(...) ((void)0)

namespace pto {

// Tiles and tensors.
enum class TileType { Vec, Mat, Left, Right, Acc, Bias, Scaling, ScaleLeft, ScaleRight, Ctrl };
enum class BLayout { RowMajor, ColMajor };
enum class SLayout { NoneBox, RowMajor, ColMajor };
enum class TileLayoutCustom : uint8_t { ND, DN, NZ, ZN, ZZ, NONE };
enum class CompactMode { Null, Normal, RowPlusOne, RowAlignedPadding };
enum class PadValue : uint64_t { Null, Zero, Max, Min, CustomBase = 1ULL << 32 };
enum class Layout {
    ND, DN, NZ, SCALE, MX_A_ND, MX_A_DN, MX_A_ZZ, MX_B_ND, MX_B_DN, MX_B_NN, HIF4_A_ZZ, HIF4_B_NN,
    NC1HWC0, GNC1HWC0, NCHW, GNCHW, NHWC, NDC1HWC0, NCDHW, FRACTAL_Z, FRACTAL_Z_S16S8, FRACTAL_Z_3D, MAX
};
namespace GlobalTensorDim {
constexpr int DIM_0 = 0, DIM_1 = 1, DIM_2 = 2, DIM_3 = 3, DIM_4 = 4, TOTAL_DIM = 5;
}

// Moves and products.
enum class AtomicType : uint8_t { AtomicNone, AtomicAdd };
enum class ReluPreMode : uint8_t { NoRelu, NormalRelu };
enum class STPhase : uint8_t { Unspecified, Partial = 2, Final };
enum class AccPhase : uint8_t { Unspecified, Unknown = Unspecified, Partial = 2, Final };
enum class AccToVecMode : uint8_t { SingleModeVec0, SingleModeVec1, DualModeSplitM, DualModeSplitN };
enum class TCopyMode : uint8_t { SHALLOW_COPY, DEEP_COPY };
enum class TFillPadMode : uint8_t { Normal, InPlace, Expand };
enum class TInsertMode : uint8_t { SPLIT2 = 2, SPLIT4 };
enum class VecStoreMode { ND, NZ };
enum class SetFmatrixMode { FMATRIX_A_AUTO, FMATRIX_B_AUTO, FMATRIX_A_MANUAL, FMATRIX_B_MANUAL };

// Arithmetic.
enum class CmpMode : uint8_t { EQ, NE, LT, LE, GT, GE };
enum class RoundMode : uint8_t { CAST_NONE, CAST_RINT, CAST_ROUND, CAST_FLOOR, CAST_CEIL, CAST_TRUNC, CAST_ODD };
enum class SaturationMode : uint8_t { ON, OFF };
enum class QuantType { MXFP8, MXFP4_E2M1, INT8_SYM, INT8_ASYM };
enum class QuantScaleAlg { OCP, NV };
enum class MxQuantAlg { OcpMxFp8E4M3, NvMxFp8E4M3, OcpMxFp4E2M1, NvMxFp4E2M1, Hif4 };
enum VFImplKind : unsigned {
    VFIMPL_DEFAULT, VFIMPL_1D_NO_POST_UPDATE, VFIMPL_2D_NO_POST_UPDATE, VFIMPL_1D_POST_UPDATE, VFIMPL_2D_POST_UPDATE
};
#define ASMVM_ALGORITHM(name) enum class name##Algorithm : uint8_t { DEFAULT, HIGH_PRECISION };
ASMVM_ALGORITHM(Div) ASMVM_ALGORITHM(Exp) ASMVM_ALGORITHM(Fmod) ASMVM_ALGORITHM(FmodS) ASMVM_ALGORITHM(Log)
ASMVM_ALGORITHM(Pow) ASMVM_ALGORITHM(Recip) ASMVM_ALGORITHM(Rem) ASMVM_ALGORITHM(RemS) ASMVM_ALGORITHM(Rsqrt)
ASMVM_ALGORITHM(Sqrt)
#undef ASMVM_ALGORITHM

// Gathers, scatters and generators.
enum class MaskPattern : uint8_t { P0101 = 1, P1010, P0001, P0010, P0100, P1000, P1111 };
enum class Coalesce : uint8_t { Row, Elem };
enum class GatherAxis : uint8_t { GATHER_ROW, GATHER_COL };
enum class GatherOOB : uint8_t { Undefined, Clamp, Wrap, Zero };
enum class ScatterAxis : uint8_t { SCATTER_ROW, SCATTER_COL };
enum class ScatterAtomicOp : uint8_t { None, Add, Max, Min };
enum class ScatterOOB : uint8_t { Undefined, Skip, Clamp, Wrap };
enum class ScatterConflict : uint8_t { Last, Default };
enum class HistByte : uint8_t { BYTE_0, BYTE_1, BYTE_2, BYTE_3 };
constexpr int PTO_RANDOM_KEY_SIZE = 2, PTO_RANDOM_COUNTER_SIZE = 4;
using TRandomKey = uint32_t[PTO_RANDOM_KEY_SIZE];
using TRandomCounter = uint32_t[PTO_RANDOM_COUNTER_SIZE];

// Barriers between cores.
enum class SyncAllMode : uint8_t { Hard, Soft };
enum class SyncCoreType : uint8_t { AIVOnly, AICOnly, Mix };
constexpr uint16_t SYNC_AIC_FLAG = 11, SYNC_AIV_FLAG = 12, SYNC_AIC_AIV_FLAG = 13, SYNC_AIV_ONLY_ALL = 14;
constexpr uint16_t SYNC_FLAG_ID_MAX = 16;
constexpr int32_t SYNCALL_SOFT_WORKSPACE_INT32 = 16;

enum class PrintFormat : uint8_t { Width8_Precision4, Width8_Precision2, Width10_Precision6 };

// Two of these share a byte of a tile.
struct int4b_t {
    uint8_t storage;
    int4b_t() = default;
    explicit int4b_t(int32_t value) : storage(value & 15) {}
    operator int8_t() const { return (storage & 7) - (storage & 8); }
};

template <class T>
union FloatIntUnion {
    using UIntegerType = std::conditional_t<sizeof(T) == 4, uint32_t, uint16_t>;
    UIntegerType i;
    T f;
    constexpr FloatIntUnion() : f(0) {}
    constexpr FloatIntUnion(UIntegerType bits) : i(bits) {}
};
using FloatUnion = FloatIntUnion<float>;
using HalfUnion = FloatIntUnion<half>;

}  // namespace pto
