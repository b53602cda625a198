// The kinds of core, a core's place in the launch, its cache and its control register.
#pragma once

#include <asmvm/ascendc/task_type.h>
#include <asmvm/ascendc/tensors.h>
#include <asmvm/ascendc/vectors/parameters.h>
#include <asmvm/intrinsics.h>

#define ASCEND_IS_AIC constexpr(g_coreType == AscendC::AIC)
#define ASCEND_IS_AIV constexpr(g_coreType == AscendC::AIV)
#define ASCEND_IS_NOT_AIC constexpr(g_coreType != AscendC::AIC)
#define ASCEND_IS_NOT_AIV constexpr(g_coreType != AscendC::AIV)

enum KernelMetaType : uint8_t {
    KERNEL_TYPE_AIV_ONLY, KERNEL_TYPE_AIC_ONLY, KERNEL_TYPE_MIX_AIV_1_0, KERNEL_TYPE_MIX_AIC_1_0, KERNEL_TYPE_MIX_AIC_1_1,
    KERNEL_TYPE_MIX_AIC_1_2
};

namespace AscendC {

constexpr int32_t MIX = 0, AIC = 1, AIV = 2;

}  // namespace AscendC

constexpr int32_t g_coreType = asmvm::ON_CUBE == asmvm::ON_VECTOR ? AscendC::MIX : asmvm::ON_CUBE ? AscendC::AIC : AscendC::AIV;

namespace AscendC {

constexpr uint32_t VECTOR_REG_WIDTH = 256;
constexpr int32_t BLOCK_CUBE = 16, DEFAULT_C0_SIZE = 32;
constexpr uint32_t TOTAL_UB_SIZE = (asmvm::has_vector_registers ? 248 : 192) * 1024;
constexpr uint32_t TOTAL_L0C_SIZE = (asmvm::has_vector_registers ? 256 : 128) * 1024;

constexpr int16_t GetDataBlockSizeInBytes() { return ONE_BLK_SIZE; }
constexpr uint32_t GetUBSizeInBytes() { return asmvm::has_vector_registers ? TOTAL_UB_SIZE : 0; }
constexpr uint32_t GetRuntimeUBSize() { return GetUBSizeInBytes(); }
constexpr uint32_t GetVecLen() { return asmvm::has_vector_registers ? VECTOR_REG_WIDTH : 0; }
ASMVM_INLINE int64_t GetSystemCycle() { return get_sys_cnt(); }
ASMVM_INLINE int64_t GetProgramCounter() { return 0; }
ASMVM_INLINE void GetArchVersion(uint32_t&) { asmvm_not_modelled("GetArchVersion"); }
ASMVM_INLINE void Trap() { trap(); }

enum class EngineType : int32_t { AIC = 1, AIV };

template <EngineType Engine, auto Function, class... Arguments>
ASMVM_INLINE void Async(Arguments... arguments) {
    if constexpr (Engine == EngineType::AIC ? asmvm::ON_CUBE : asmvm::ON_VECTOR) Function(arguments...);
}

ASMVM_INLINE int64_t GetBlockNum() { return get_block_num(); }
ASMVM_INLINE int64_t GetSubBlockIdx() { return asmvm::ON_VECTOR ? get_subblockid() : 0; }
ASMVM_INLINE int64_t GetSubBlockNum() { return asmvm::ON_VECTOR ? get_subblockdim() : 1; }
ASMVM_INLINE int64_t GetTaskRatio() { return GetSubBlockNum(); }
ASMVM_INLINE int64_t GetTaskRation() { return GetSubBlockNum(); }
// Vector cores are counted through the whole launch, so in a mixed kernel this may pass GetBlockNum.
ASMVM_INLINE int64_t GetBlockIdx() { return get_block_idx() * GetSubBlockNum() + GetSubBlockIdx(); }

ASMVM_INLINE void InitSocState() {
    set_atomic_none();
    if ASCEND_IS_AIV {
        set_mask_norm();
        set_vector_mask(-1, -1);
    }
}

enum class CacheLine : uint64_t { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum class DcciDst : uint64_t { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };

template <class T, CacheLine Scope, DcciDst Level = DcciDst::CACHELINE_ALL>
ASMVM_INLINE void DataCacheCleanAndInvalid(const GlobalTensor<T>& tensor) { dcci(tensor.GetPhyAddr(), int(Scope), int(Level)); }

template <class T>
ASMVM_INLINE T ReadGmByPassDCache(T* address) { return ld_dev(address, 0); }
template <class T>
ASMVM_INLINE void WriteGmByPassDCache(T* address, T value) { st_dev(value, address, 0); }

template <class Offset>
ASMVM_INLINE void DataCachePreload(const GlobalTensor<uint64_t>& tensor, Offset bytes) {
    dc_preload(tensor.GetPhyAddr(), bytes);
}
ASMVM_INLINE void ICachePreLoad(int64_t) {}
ASMVM_INLINE int64_t GetICachePreloadStatus() { return get_icache_prl_st(); }

template <int8_t First, int8_t Last>
ASMVM_INLINE int64_t GetCtrlSpr() {
    if (First < 45) asmvm_not_modelled("reading the atomic mode from CTRL");
    return asmvm::control_register() >> First & ((2ULL << (Last - First)) - 1);
}

template <int8_t First, int8_t Last>
ASMVM_INLINE void SetCtrlSpr(int64_t value) {
    static_assert(First == Last || First < 45, "only the atomic mode of CTRL has several bits");
    static_assert(asmvm::has_vector_registers || First == asmvm::UNSATURATED_BIT, "2201 has only bit 48 of CTRL");
    if (First == asmvm::UNSATURATED_BIT) asmvm_saturate(!value);
    else if (First < 45 || (First != asmvm::GLOBAL_SATURATION_BIT && value)) asmvm_not_modelled("setting this bit of CTRL");
    asmvm::control_register() = (asmvm::control_register() & ~(1ULL << First)) | uint64_t(value & 1) << First;
}

template <int8_t First, int8_t Last>
ASMVM_INLINE void ResetCtrlSpr() { SetCtrlSpr<First, Last>(asmvm::CONTROL_AT_RESET >> First & 1); }

enum class SaturationMode : uint8_t { FLOAT, FLOAT8, INT, CAST };

template <SaturationMode Mode>
ASMVM_INLINE void SetSaturationFlag(bool saturates) {
    if constexpr (Mode == SaturationMode::FLOAT) SetCtrlSpr<asmvm::UNSATURATED_BIT, asmvm::UNSATURATED_BIT>(!saturates);
    else asmvm_not_modelled("this mode of saturation");
}

template <SaturationMode Mode>
ASMVM_INLINE bool GetSaturationFlag() {
    if constexpr (Mode != SaturationMode::FLOAT) asmvm_not_modelled("this mode of saturation");
    return !GetCtrlSpr<asmvm::UNSATURATED_BIT, asmvm::UNSATURATED_BIT>();
}

}  // namespace AscendC
