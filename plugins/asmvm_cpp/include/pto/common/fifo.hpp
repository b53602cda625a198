// A ring of slots between the cube core and the vector cores, and the flags that guard it.
//
// The producer waits for room and the consumer gives it back a batch of slots at a time. Both are ordinary
// flags between cores, so a kernel's own flags with the same ids clash with them, as they do on a chip.
#pragma once

#include <asmvm/cross_core.h>

namespace pto {

enum TileSplitAxis : uint8_t { TILE_NO_SPLIT, TILE_UP_DOWN, TILE_LEFT_RIGHT, TILE_UP_DOWN_ODD, TILE_LEFT_RIGHT_ODD };
enum Direction : uint8_t {
    UNDEFINED, DIR_C2V, DIR_V2C, DIR_BOTH, DIR_V2C_CTRL,
#ifdef PTO_NPU_ARCH_A5
    DIR_C2V_GM, DIR_V2C_GM, DIR_BOTH_GM
#endif
};
enum TSyncCVMode : uint8_t { CUBE_ALL_CORE_SYNC = 0, VEC_ALL_CORE_SYNC = 0, VEC_SUBCORES_SYNC, CV_CORES_SYNC };

template <int Bytes, int Slots, int LocalSlots>
struct RingFIFO {
    static constexpr uint32_t SLOT_SIZE = Bytes, SLOT_NUM = Slots, SLOT_SYNCT = Slots, LOCAL_SLOT_NUM = LocalSlots;
    void* GM_SLOT_BUFFER;
    uint32_t C2V_CONSUMER_BUF, V2C_CONSUMER_BUF;
};

}  // namespace pto

namespace asmvm {

#ifdef PTO_NPU_ARCH_A5
constexpr bool HAS_DIRECT_PATHS = true;
#else
constexpr bool HAS_DIRECT_PATHS = false;
#endif

// With direct paths, what is not split concerns only the first vector core.
ASMVM_INLINE bool is_left_out(bool is_split) { return HAS_DIRECT_PATHS && ON_VECTOR && !is_split && get_subblockid() != 0; }

ASMVM_INLINE void signal_other_kind(pipe_t pipe, int id, bool is_split = true) {
    if constexpr (!HAS_DIRECT_PATHS) return ffts_cross_core_sync(pipe, cross_message(CUBE_AND_VECTORS, id));
    if (!is_left_out(is_split)) set_intra_block(pipe, id);
    if (ON_CUBE && is_split) set_intra_block(pipe, id + SECOND_VECTOR);
}

ASMVM_INLINE void await_other_kind(pipe_t pipe, int id, bool is_split = true) {
    if constexpr (!HAS_DIRECT_PATHS) return wait_flag_dev(id);
    if (!is_left_out(is_split)) wait_intra_block(pipe, id);
    if (ON_CUBE && is_split) wait_intra_block(pipe, id + SECOND_VECTOR);
}

// The pipes on which this core fills a slot, waits for a full one, and gives one back.
constexpr pipe_t FILLING_PIPE = ON_CUBE ? PIPE_FIX : PIPE_MTE3;
constexpr pipe_t reading_pipe(bool is_direct) { return !is_direct ? PIPE_MTE2 : ON_CUBE ? PIPE_MTE1 : PIPE_V; }
constexpr pipe_t freeing_pipe(bool is_direct) { return reading_pipe(is_direct || (HAS_DIRECT_PATHS && ON_CUBE)); }

// Where one end of a ring has got to.
struct RingEnd {
    uint32_t tileIndex = 0, subTileIndex = 0;
    int entryOffset = 0;

    ASMVM_INLINE void setTileId(int tile, int part) { tileIndex = tile, subTileIndex = part; }
    ASMVM_INLINE int getTileId() const { return tileIndex; }
    ASMVM_INLINE int getSubTileId() const { return subTileIndex; }
    ASMVM_INLINE void setEntryOffset(int bytes) { entryOffset = bytes; }
};

#define ASMVM_SWITCH(Name)                                              \
    bool is##Name = true;                                               \
    ASMVM_INLINE void set##Name##Status(bool is_on) { is##Name = is_on; } \
    ASMVM_INLINE bool get##Name##Status() const { return is##Name; }

// A slot is announced on `Id`, and given back on the next id. The ends do nothing on the other kind of core.
template <bool IsHere, int Id>
struct Producer : RingEnd {
    ASMVM_SWITCH(Allocate) ASMVM_SWITCH(Record)
    bool was_split = true;
    // Reports call a slot in the other core's memory by the name of the pipe.
    long long identity = asmvm_new_tile();

    template <class T>
    ASMVM_INLINE void place(T& slot, long long address) const { slot.identity = identity, slot.address = address; }

    template <pto::TileSplitAxis Split = pto::TILE_UP_DOWN>
    ASMVM_INLINE void allocate() const {
        if constexpr (IsHere) await_other_kind(FILLING_PIPE, Id + 1, Split != pto::TILE_NO_SPLIT);
    }
    template <pto::TileSplitAxis Split = pto::TILE_UP_DOWN>
    ASMVM_INLINE void record() {
        was_split = Split != pto::TILE_NO_SPLIT;
        if constexpr (IsHere) signal_other_kind(FILLING_PIPE, Id, Split != pto::TILE_NO_SPLIT);
    }
};

template <bool IsHere, bool IsDirect, int Id>
struct Consumer : RingEnd {
    ASMVM_SWITCH(Wait) ASMVM_SWITCH(Free)

    // For slots in global memory, the library waits on whichever core calls it.
    template <pto::TileSplitAxis Split = pto::TILE_UP_DOWN>
    ASMVM_INLINE void wait() const {
        if constexpr (IsHere || !IsDirect) await_other_kind(reading_pipe(IsDirect), Id, Split != pto::TILE_NO_SPLIT);
    }
    template <pto::TileSplitAxis Split = pto::TILE_UP_DOWN>
    ASMVM_INLINE void free() const {
        if constexpr (IsHere) signal_other_kind(freeing_pipe(IsDirect), Id + 1, Split != pto::TILE_NO_SPLIT);
    }
};
#undef ASMVM_SWITCH

}  // namespace asmvm

namespace pto {

template <uint8_t FlagID, uint8_t DirType, uint32_t SlotSize, uint32_t SlotNum, uint32_t LocalSlotNum = 2, bool IsNoSplit = false,
          bool UsesUnitFlag = false>
struct TPipe {
    using RingFiFo = RingFIFO<SlotSize, SlotNum, LocalSlotNum>;
    // The bit of 4 keeps the slots in global memory, on a chip that could do without.
    static constexpr uint8_t DIR_TYPE = DirType % 8;
    static constexpr bool is_c2v = DIR_TYPE % 4 == DIR_C2V, is_v2c = DIR_TYPE % 4 == DIR_V2C, is_both = DIR_TYPE == DIR_BOTH;
    static constexpr bool is_direct = asmvm::HAS_DIRECT_PATHS && DIR_TYPE < 4, uses_unit_flag = UsesUnitFlag;
    static constexpr bool produces = asmvm::ON_CUBE ? !is_v2c : asmvm::ON_VECTOR && !is_c2v;
    static constexpr bool consumes = asmvm::ON_CUBE ? !is_c2v : asmvm::ON_VECTOR && !is_v2c;
    static constexpr uint32_t SyncPeriod = SlotNum > 2 ? SlotNum / 2 : SlotNum;
    // With both directions, the ids of the way to the cube core come second.
    static constexpr int sending_id = FlagID + 2 * (is_both && !asmvm::ON_CUBE), receiving_id = FlagID + 2 * (is_both && asmvm::ON_CUBE);
    static_assert(SlotNum > 0, "a TPipe has at least one slot");
    static_assert(FlagID + (is_both ? 3 : 1) < 16, "a TPipe takes two ids for each direction, and the last id is 15");

    static ASMVM_INLINE constexpr bool shouldWaitFree(uint32_t index) { return index >= SlotNum && index % SyncPeriod == 0; }
    static ASMVM_INLINE constexpr bool shouldNotifyFree(uint32_t index) { return index % SyncPeriod == SyncPeriod - 1; }

    // The batches that come back after the last wait for room, once that many tiles have been pushed.
    static ASMVM_INLINE constexpr uint32_t countPendingFreeCredits(uint32_t pushed) {
        constexpr uint32_t never_awaited = (SlotNum + SyncPeriod - 1) / SyncPeriod;
        const uint32_t begun = (pushed + SyncPeriod - 1) / SyncPeriod;
        return pushed / SyncPeriod - (begun > never_awaited ? begun - never_awaited : 0);
    }

    using Producer = asmvm::Producer<produces, sending_id>;
    using Consumer = asmvm::Consumer<consumes, is_direct, receiving_id>;
    RingFiFo fifo;
    Producer prod;
    Consumer cons;

    ASMVM_INLINE explicit TPipe(void* slots, uint32_t in_ub, uint32_t in_l1) : fifo{slots, in_ub, in_l1} {
        if constexpr (!is_c2v && !is_v2c && !is_both) asmvm_not_modelled("this direction of a TPipe");
        // In global memory, the slots on the way to the cube core follow the others.
        if constexpr (is_both && !is_direct) (asmvm::ON_CUBE ? cons.entryOffset : prod.entryOffset) = SlotNum * SlotSize;
    }

    ASMVM_INLINE ~TPipe() {
        if constexpr (produces) {
            for (uint32_t left = countPendingFreeCredits(prod.tileIndex); left > 0; --left)
                asmvm::await_other_kind(asmvm::FILLING_PIPE, sending_id + 1, prod.was_split);
        }
    }
};

}  // namespace pto
