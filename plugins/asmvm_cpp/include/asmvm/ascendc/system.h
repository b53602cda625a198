// The kinds of core, a core's place in the launch, and its cache.
#pragma once

#include <asmvm/ascendc/tensors.h>
#include <asmvm/cross_core.h>

#define ASCEND_IS_AIC constexpr(g_coreType == AscendC::AIC)
#define ASCEND_IS_AIV constexpr(g_coreType == AscendC::AIV)
#define ASCEND_IS_NOT_AIC constexpr(g_coreType != AscendC::AIC)
#define ASCEND_IS_NOT_AIV constexpr(g_coreType != AscendC::AIV)

enum KernelMetaType : uint8_t {
    KERNEL_TYPE_AIV_ONLY, KERNEL_TYPE_AIC_ONLY, KERNEL_TYPE_MIX_AIV_1_0, KERNEL_TYPE_MIX_AIC_1_0, KERNEL_TYPE_MIX_AIC_1_1,
    KERNEL_TYPE_MIX_AIC_1_2
};

namespace asmvm {

constexpr int CUBES_OF_TASK[] = {0, 1, 0, 1, 1, 1}, VECTORS_OF_TASK[] = {1, 0, 1, 0, 1, 2};

}  // namespace asmvm

#define KERNEL_TASK_TYPE_DEFAULT(type)                                          \
    asmvm_cores(std::integral_constant<int, asmvm::CUBES_OF_TASK[type]>::value, \
                std::integral_constant<int, asmvm::VECTORS_OF_TASK[type]>::value)

namespace AscendC {

constexpr int32_t MIX = 0, AIC = 1, AIV = 2;

}  // namespace AscendC

constexpr int32_t g_coreType = asmvm::ON_CUBE == asmvm::ON_VECTOR ? AscendC::MIX : asmvm::ON_CUBE ? AscendC::AIC : AscendC::AIV;

namespace AscendC {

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

}  // namespace AscendC
