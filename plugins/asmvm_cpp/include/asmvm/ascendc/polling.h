// Ordering between vector cores through words of global memory, which the waiting side polls. They must start as 0.
#pragma once

#include <asmvm/ascendc/atomics.h>
#include <asmvm/ascendc/copies.h>
#include <asmvm/ascendc/queues.h>
#include <asmvm/ascendc/scalars.h>

namespace asmvm {

// Each core's word has a block of 32 bytes to itself.
constexpr int WORDS_PER_BLOCK = 8;

ASMVM_INLINE int32_t poll(const AscendC::GlobalTensor<int32_t>& words, int64_t block) {
    return ld_dev(words.GetPhyAddr(block * WORDS_PER_BLOCK), 0);
}

// The block goes through `staging`, after all that the core has done.
ASMVM_INLINE void post(const AscendC::GlobalTensor<int32_t>& words, int64_t block, const AscendC::LocalTensor<int32_t>& staging,
                       int32_t value) {
    pipe_barrier(PIPE_ALL);
    for (int word = 0; word < WORDS_PER_BLOCK; ++word) staging.SetValue(word, word ? 0 : value);
    pipe_barrier(PIPE_ALL);
    DataCopy(words[block * WORDS_PER_BLOCK], staging, WORDS_PER_BLOCK);
    pipe_barrier(PIPE_ALL);
}

// Waits until an event is as `from` says, and turns it.
template <bool VectorsOnly>
ASMVM_INLINE void turn_event(const AscendC::GlobalTensor<int32_t>& words, const AscendC::LocalTensor<int32_t>& staging,
                             int32_t core, int32_t event, int32_t from) {
    if constexpr (ON_VECTOR) {
        const int64_t block = get_block_num() * (VectorsOnly ? 1 : 2) * event + core;
        pipe_barrier(PIPE_ALL);
        while (poll(words, block) != from) {}
        post(words, block, staging, !from);
    }
}

}  // namespace asmvm

namespace AscendC {

template <bool VectorsOnly = true>
ASMVM_INLINE void IBSet(const GlobalTensor<int32_t>& words, const LocalTensor<int32_t>& staging, int32_t core, int32_t event) {
    asmvm::turn_event<VectorsOnly>(words, staging, core, event, 0);
}

template <bool VectorsOnly = true>
ASMVM_INLINE void IBWait(const GlobalTensor<int32_t>& words, const LocalTensor<int32_t>& staging, int32_t core, int32_t event) {
    asmvm::turn_event<VectorsOnly>(words, staging, core, event, 1);
}

// Each core counts the barriers that it has reached.
template <bool VectorsOnly = true>
ASMVM_INLINE void SyncAll(const GlobalTensor<int32_t>& counts, const LocalTensor<int32_t>& staging, int32_t cores = 0) {
    if constexpr (asmvm::ON_VECTOR) {
        if (!cores) cores = GetBlockNum() * (VectorsOnly ? 1 : GetTaskRatio());
        const int64_t own = VectorsOnly ? get_block_idx() : GetBlockIdx();
        pipe_barrier(PIPE_ALL);
        const int32_t round = asmvm::poll(counts, own) + 1;
        asmvm::post(counts, own, staging, round);
        for (int core = 0; core < cores; ++core) {
            while (asmvm::poll(counts, core) < round) {}
        }
        // The library polls by copying every count there.
        for (int core = 0; core < cores; ++core) staging.SetValue(core * asmvm::WORDS_PER_BLOCK, round);
    }
}

// The blocks take turns. Each posts the number of the round, which it keeps in UB, and the last clears them all.
ASMVM_INLINE void InitDetermineComputeWorkspace(GlobalTensor<int32_t>& turns, LocalTensor<int32_t>& staging) {
    if constexpr (asmvm::ON_VECTOR) {
        pipe_barrier(PIPE_ALL);
        for (int64_t block = GetBlockNum(); GetBlockIdx() == 0 && block--;) asmvm::post(turns, block, staging, 0);
        staging.SetValue(GetBlockNum() * asmvm::WORDS_PER_BLOCK, 1);
    }
}

ASMVM_INLINE void WaitPreBlock(GlobalTensor<int32_t>& turns, LocalTensor<int32_t>& staging) {
    if constexpr (asmvm::ON_VECTOR) {
        pipe_barrier(PIPE_ALL);
        const int32_t round = staging.GetValue(GetBlockNum() * asmvm::WORDS_PER_BLOCK);
        for (int64_t block = 0; block < GetBlockNum(); ++block) {
            while (asmvm::poll(turns, block) != (block < GetBlockIdx() ? round : 0)) {}
        }
    }
}

ASMVM_INLINE void NotifyNextBlock(GlobalTensor<int32_t>& turns, LocalTensor<int32_t>& staging) {
    if constexpr (asmvm::ON_VECTOR) {
        const int64_t kept = GetBlockNum() * asmvm::WORDS_PER_BLOCK;
        const int32_t round = staging.GetValue(kept);
        if (GetBlockIdx() + 1 < GetBlockNum()) asmvm::post(turns, GetBlockIdx(), staging, round);
        else for (int64_t block = GetBlockNum(); block--;) asmvm::post(turns, block, staging, 0);
        staging.SetValue(kept, round + 1);
    }
}

enum class PipeMode : uint8_t { SCALAR_MODE, MTE3_MODE };

// One group of cores waits for another. Each member has 512 bytes, with a count of arrivals and one of finished waits.
template <PipeMode Mode>
class GroupBarrier {
public:
    ASMVM_INLINE GroupBarrier(uint8_t* workspace, uint32_t arrivers, uint32_t waiters) : arrivers(arrivers), waiters(waiters) {
        static_assert(Mode == PipeMode::MTE3_MODE, "a GroupBarrier takes MTE3_MODE");
        counts.SetGlobalBuffer(reinterpret_cast<int32_t*>(workspace));
        if constexpr (asmvm::ON_VECTOR) {
            for (int word = 0; word < asmvm::WORDS_PER_BLOCK; ++word) one().SetValue(word, !word);
        }
    }
    ASMVM_INLINE void Arrive(uint32_t index) {
        if constexpr (asmvm::ON_VECTOR) {
            while (round > 1 && asmvm::poll(counts, index * BLOCKS_EACH + WAITS) != (round - 1) * waiters) {}
            count_up(ARRIVALS);
            ++round, has_arrived = true;
        }
    }
    ASMVM_INLINE void Wait(uint32_t index) {
        if constexpr (asmvm::ON_VECTOR) {
            while (asmvm::poll(counts, index * BLOCKS_EACH + ARRIVALS) < (round - has_arrived) * arrivers) {}
            count_up(WAITS);
            round += !has_arrived, has_arrived = false;
        }
    }
    ASMVM_INLINE uint64_t GetWorkspaceLen() const { return Std::max(arrivers, waiters) * BLOCKS_EACH * ONE_BLK_SIZE; }

private:
    static constexpr int BLOCKS_EACH = 16, ARRIVALS = 0, WAITS = 2, MOST_CORES = 50;

    static ASMVM_INLINE LocalTensor<int32_t> one() {
        return {TPosition::VECCALC, TOTAL_UB_SIZE - MOST_CORES * ONE_BLK_SIZE, asmvm::WORDS_PER_BLOCK};
    }

    ASMVM_INLINE void count_up(int block) const {
        const auto event = GetTPipePtr()->FetchEventID(HardEvent::S_MTE3);
        SetFlag<HardEvent::S_MTE3>(event);
        WaitFlag<HardEvent::S_MTE3>(event);
        // The library's copy follows the core's earlier ones on that pipe.
        PipeBarrier<PIPE_MTE3>();
        SetAtomicAdd<int32_t>();
        for (int member = 0; member < Std::max(arrivers, waiters); ++member) {
            DataCopy(counts[(member * BLOCKS_EACH + block) * asmvm::WORDS_PER_BLOCK], one(), asmvm::WORDS_PER_BLOCK);
        }
        SetAtomicNone();
    }

    GlobalTensor<int32_t> counts;
    int32_t arrivers, waiters, round = 1;
    bool has_arrived = false;
};

}  // namespace AscendC
