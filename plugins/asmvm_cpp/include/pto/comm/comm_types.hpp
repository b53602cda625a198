// The types of communication between devices.
#pragma once

#include <pto/common/pto_tile.hpp>

namespace pto::comm {

enum class NotifyOp : uint8_t { AtomicAdd, Set };
enum class WaitCmp : uint8_t { EQ, NE, GT, GE, LT, LE };
enum class ReduceOp : uint8_t { Sum, Max, Min };
enum class DmaEngine : uint8_t { SDMA, URMA, RDMA };
enum class CollEngine : uint8_t { AIV, CCU };
enum class CcuInputSource : uint8_t { HostManaged, AivStored };

struct CcuTriggerContext {
    uint64_t ckeSlotVA = 0;
    uint32_t mask = 0, selfIdx = 0;
    CcuInputSource inputSource = CcuInputSource::HostManaged;
};

// A tensor for each rank.
template <class G>
struct ParallelGroup {
    using value_type = G;
    G* tensors = nullptr;
    int nranks = 0, rootIdx = -1;

    constexpr ParallelGroup() = default;
    ASMVM_INLINE constexpr ParallelGroup(G* each, int count, int root) : tensors(each), nranks(count), rootIdx(root) {}
    static ASMVM_INLINE constexpr ParallelGroup Create(G* each, int count, int root) { return {each, count, root}; }
    ASMVM_INLINE constexpr int GetRootIdx() const { return rootIdx; }
    ASMVM_INLINE constexpr int GetSize() const { return nranks; }
    ASMVM_INLINE constexpr bool empty() const { return nranks == 0; }
    ASMVM_INLINE constexpr G& operator[](int rank) const { return tensors[rank]; }
};

template <class Group>
struct ParallelGroupTraits {
    using GlobalDataType = typename Group::value_type;
};

template <class Element, class Shape_, class Stride_, Layout Layout_ = Layout::ND>
using GlobalSignal = GlobalTensor<Element, Shape_, Stride_, Layout_>;
using Signal = GlobalSignal<int32_t, Shape<1, 1, 1, 1, 1>, Stride<1, 1, 1, 1, 1>>;

template <int Rows, int Cols>
struct Signal2D : GlobalSignal<int32_t, Shape<1, 1, 1, Rows, Cols>, Stride<1, 1, 1, DYNAMIC, 1>> {
    ASMVM_INLINE Signal2D(int32_t* start, int pitch = Cols) : Signal2D::GlobalTensor(start, {}, {pitch}) {}
};

namespace sdma {

constexpr uint32_t kUbAlignSize = 256, UB_ALIGN_SIZE = kUbAlignSize, kAutoChannelGroupIdx = UINT32_MAX;
constexpr uint32_t kSdmaFlagLength = 128, SDMA_FLAG_LENGTH = kSdmaFlagLength;
constexpr uint32_t kSdmaEventRecordBytes = 16, SDMA_EVENT_RECORD_BYTES = kSdmaEventRecordBytes;
constexpr uint32_t kSdmaEventSlotCount = 8, SDMA_EVENT_SLOT_COUNT = kSdmaEventSlotCount;
constexpr uint64_t kDefaultSdmaBlockBytes = 1 << 20;

struct SdmaBaseConfig {
    uint64_t block_bytes, comm_block_offset;
    uint32_t queue_num;
};
using sdma_base_config_t = SdmaBaseConfig;

}  // namespace sdma

struct AsyncSession {
    DmaEngine engine = DmaEngine::SDMA;
    bool valid = false;
    uint8_t* tmpBufAddr = nullptr;
    uint32_t tmpBufSize = 0, syncId = 0, channelGroupIdx = 0, queueNum = 1;
    uint64_t commBlockOffset = 0;
};

struct AsyncEvent {
    uint64_t handle = 0;
    DmaEngine engine = DmaEngine::SDMA;

    constexpr AsyncEvent() = default;
    ASMVM_INLINE constexpr AsyncEvent(uint64_t number, DmaEngine by) : handle(number), engine(by) {}
    ASMVM_INLINE constexpr bool valid() const { return handle != 0; }
    ASMVM_INLINE bool Wait(const AsyncSession& session) const;
    ASMVM_INLINE bool Test(const AsyncSession& session) const;
};

}  // namespace pto::comm
