// Pushes, pops and frees on a TPipe, and the barrier between cores.
#pragma once

#include <asmvm/pto/placement.hpp>
#include <pto/common/fifo.hpp>
#include <pto/common/fixpipe.hpp>

namespace asmvm {

template <class Element, class Pipe>
ASMVM_INLINE Element* global_slot(Pipe& pipe, uint32_t index, int offset) {
    using Ring = typename Pipe::RingFiFo;
    char* slots = static_cast<char*>(pipe.fifo.GM_SLOT_BUFFER);
    return reinterpret_cast<Element*>(slots + size_t(index % Ring::SLOT_NUM) * Ring::SLOT_SIZE + offset);
}

// A vector core's part of a row-major slot, in elements. With an odd split the first core has the larger part.
struct Share {
    long long start, pitch;
};

template <pto::TileSplitAxis Split>
ASMVM_INLINE Share share(long long rows, long long columns, long long core) {
    if constexpr (Split == pto::TILE_NO_SPLIT) return {0, columns};
    else if constexpr (Split == pto::TILE_UP_DOWN) return {core * rows * columns, columns};
    else if constexpr (Split == pto::TILE_LEFT_RIGHT) return {core * columns, 2 * columns};
    else if constexpr (Split == pto::TILE_UP_DOWN_ODD) return {core * (rows + core) * columns, columns};
    else return {core * (columns + core), 2 * (columns + core) - 1};
}

// The part of a slot in global memory that has the tile's valid shape.
template <class Element, pto::TileSplitAxis Split, class Pipe, class T>
ASMVM_INLINE TensorView<Element> slot_for(Pipe& pipe, const RingEnd& end, T& tile, int core) {
    const long long rows = tile.GetValidRow(), columns = tile.GetValidCol();
    const Share part = share<T::Loc == pto::TileType::Vec ? Split : pto::TILE_NO_SPLIT>(rows, columns, core);
    return matrix(global_slot<Element>(pipe, end.tileIndex, end.entryOffset) + part.start, rows, columns, part.pitch);
}

// Points a tensor at this core's part of the end's next slot.
template <pto::TileSplitAxis Split, class Pipe, class G>
ASMVM_INLINE void take_slot(Pipe& pipe, RingEnd& end, G& tensor) {
    static_assert(!Pipe::is_direct, "a GlobalTensor needs a TPipe whose slots are in global memory, such as DIR_C2V_GM");
    constexpr auto split = ON_CUBE ? pto::TILE_NO_SPLIT : Split > pto::TILE_LEFT_RIGHT ? pto::TILE_LEFT_RIGHT : Split;
    const Share part = share<split>(G::staticShape[3], G::staticShape[4], get_subblockid());
    pto::TASSIGN(tensor, global_slot<typename G::DType>(pipe, end.tileIndex++, 0) + part.start);
}

template <class Pipe>
ASMVM_INLINE long long direct_slot(Pipe& pipe, const RingEnd& end, bool is_in_ub) {
    using Ring = typename Pipe::RingFiFo;
    const long long first = is_in_ub ? pipe.fifo.C2V_CONSUMER_BUF : pipe.fifo.V2C_CONSUMER_BUF;
    return first + end.tileIndex % Ring::SLOT_NUM * Ring::SLOT_SIZE + end.entryOffset;
}

template <pto::TileSplitAxis Split, class Pipe>
ASMVM_INLINE void await_room(Pipe& pipe) {
    if (pipe.prod.isAllocate && Pipe::shouldWaitFree(pipe.prod.tileIndex)) pipe.prod.template allocate<Split>();
}

template <pto::TileSplitAxis Split, class Pipe>
ASMVM_INLINE void release_slot(Pipe& pipe) {
    if (pipe.cons.isFree && Pipe::shouldNotifyFree(pipe.cons.tileIndex - 1)) pipe.cons.template free<Split>();
}

// The word, or the place of the table, is whatever FIX's registers hold.
template <class Element, class Config, class Pipe, class T>
ASMVM_INLINE void fill_quantised(Pipe& pipe, T& tile) {
    using namespace pto;
    using Modes = QuantModes<Element, typename T::DType>;
    constexpr bool by_table = Config::QuantPre == Modes::vector;
    constexpr bool is_modelled = !std::is_same_v<Element, typename T::DType> && Config::AtomicT == AtomicType::AtomicNone;
    const long long rows = tile.GetValidRow(), columns = tile.GetValidCol();
    const long long pitch = T::Compact == CompactMode::Normal ? (rows + 15) / 16 * 16 : T::Rows;
    const auto copy = [&](const auto& slot, long long stride, auto... options) __attribute__((always_inline)) {
        instruction("SET_FIX_MATRICES", 1);
        emit("FIXPIPE", slot, tile, only_if<by_table>(out_of<uint64_t>("fb", nullptr)), option("m", rows), option("n", columns),
             option("src_stride", pitch), option("dst_stride", stride), option("quant", by_table ? "vector" : "scalar"),
             option("relu", Config::ReluMode == ReluPreMode::NormalRelu),
             option("unit_flag", Config::Phase == STPhase::Unspecified ? 0 : 2 + (Config::Phase == STPhase::Final)), options...);
    };
    if constexpr (!is_modelled || Config::LayoutMode != LayoutMode_t::NZ2ND) {
        not_modelled("a push that quantises with these FixpipeParams");
    } else if constexpr (Pipe::is_direct) {
        Tile<TileType::Vec, Element, T::Rows, T::Cols> slot;
        pipe.prod.place(slot, direct_slot(pipe, pipe.prod, true));
        copy(slot, T::Cols, receiver<AccToVecMode(Config::SubBlockId)>());
    } else {
        copy(slot_for<Element, TILE_NO_SPLIT>(pipe, pipe.prod, tile, 0), columns);
    }
}

template <pto::TileSplitAxis Split, class Config, class Pipe, class T>
ASMVM_INLINE void fill_from_cube(Pipe& pipe, T& tile) {
    using namespace pto;
    using Element = FixpipeConsDType_t<Config::QuantPre, typename T::DType>;
    constexpr bool by_rows = Config::LayoutMode == LayoutMode_t::NZ2ND;
    if constexpr (Config::QuantPre > F322BF16) {
        fill_quantised<Element, Config>(pipe, tile);
    } else if constexpr (Pipe::is_direct) {
        constexpr int down = 1 + (Split == TILE_UP_DOWN), across = 1 + (Split == TILE_LEFT_RIGHT);
        constexpr auto mode = AccToVecMode(Split == TILE_NO_SPLIT ? Config::SubBlockId : Split + 1);
        Tile<TileType::Vec, Element, T::Rows / down, T::Cols / across, by_rows ? BLayout::RowMajor : BLayout::ColMajor, DYNAMIC, DYNAMIC,
             Config::LayoutMode == LayoutMode_t::NZ2NZ ? SLayout::RowMajor : SLayout::NoneBox>
            slot(tile.GetValidRow() / down, tile.GetValidCol() / across);
        pipe.prod.place(slot, direct_slot(pipe, pipe.prod, true));
        move_tile<Config::Phase, mode, Config::ReluMode>(slot, tile);
    } else if constexpr (!by_rows) {
        not_modelled("this layout of a slot in global memory");
    } else {
        emit("TSTORE", slot_for<Element, Split>(pipe, pipe.prod, tile, 0), tile, phase<Config::Phase>(), activation<Config::ReluMode>(),
             only_if<Config::AtomicT == AtomicType::AtomicAdd>(option("atomic", "add")));
    }
}

template <pto::TileSplitAxis Split, class Pipe, class T>
ASMVM_INLINE void fill_from_vector(Pipe& pipe, T& tile, int core) {
    using namespace pto;
    if (is_left_out(Split != TILE_NO_SPLIT)) return;
    if constexpr (Pipe::is_direct) {
        constexpr int down = 1 + (Split == TILE_UP_DOWN), across = 1 + (Split == TILE_LEFT_RIGHT);
        constexpr int rows = T::Rows * down, columns = T::Cols * across;
        // The bytes keep their layout, in a slot that is as high as the two parts together.
        Tile<TileType::Mat, typename T::DType, rows, columns, T::BFractal, rows, columns, T::SFractal> slot;
        pipe.prod.place(slot, direct_slot(pipe, pipe.prod, false));
        TINSERT(slot, tile, (down - 1) * core * tile.GetValidRow(), (across - 1) * core * tile.GetValidCol());
    } else {
        // The cube core waits for a push from each vector core, so with no split both fill the same slot.
        emit("TSTORE", slot_for<typename T::DType, Split>(pipe, pipe.prod, tile, core), tile,
             only_if<Split == TILE_NO_SPLIT>(option("cores", "both")));
    }
}

template <pto::TileSplitAxis Split, class Config, class Pipe, class T>
ASMVM_INLINE pto::RecordEvent push(Pipe& pipe, T& tile, int core) {
    constexpr bool is_product = T::Loc == pto::TileType::Acc;
    static_assert(is_product || T::Loc == pto::TileType::Vec || T::Loc == pto::TileType::Ctrl, "TPUSH takes an Acc or a Vec tile");
    await_room<Split>(pipe);
    if constexpr (!Pipe::produces) {
    } else if constexpr (Split > pto::TILE_LEFT_RIGHT && (Pipe::is_direct || !is_product)) not_modelled("a push with an odd split on this path");
    else if constexpr (is_product) fill_from_cube<Split, Config>(pipe, tile);
    else fill_from_vector<Split>(pipe, tile, core);
    ++pipe.prod.tileIndex;
    if (pipe.prod.isRecord) pipe.prod.template record<Split>();
    return {};
}

template <pto::TileSplitAxis Split, class Pipe, class T>
ASMVM_INLINE pto::RecordEvent pop(Pipe& pipe, T& tile, int core) {
    using Ring = typename Pipe::RingFiFo;
    constexpr bool is_in_ub = T::Loc == pto::TileType::Vec;
    static_assert(is_in_ub || T::Loc == pto::TileType::Mat || T::Loc == pto::TileType::Ctrl, "TPOP takes a Vec or a Mat tile");
    if (pipe.cons.isWait) pipe.cons.template wait<Split>();
    if constexpr (Pipe::is_direct) {
        pto::TASSIGN(tile, direct_slot(pipe, pipe.cons, is_in_ub));
        ++pipe.cons.tileIndex;
    } else {
        constexpr long long step = HAS_DIRECT_PATHS ? T::Numel * sizeof(typename T::DType) : Ring::SLOT_SIZE;
        const long long first = is_in_ub ? pipe.fifo.C2V_CONSUMER_BUF : pipe.fifo.V2C_CONSUMER_BUF;
        pto::TASSIGN(tile, first + pipe.cons.tileIndex % Ring::LOCAL_SLOT_NUM * step);
        emit("TLOAD", tile, slot_for<typename T::DType, Split>(pipe, pipe.cons, tile, core));
        ++pipe.cons.tileIndex;
        release_slot<Split>(pipe);
    }
    return {};
}

// A cube core does not know how many vector cores it has, unless the build says so.
ASMVM_INLINE int32_t mixed_cores() {
#ifdef __MIX_CORE_AIC_BLOCKS__
    const int32_t blocks = __MIX_CORE_AIC_BLOCKS__;
#else
    const int32_t blocks = get_block_num();
#endif
#ifdef __MIX_CORE_AIV_RATIO__
    return blocks * (1 + __MIX_CORE_AIV_RATIO__);
#else
    return blocks * (1 + (ON_VECTOR ? get_subblockdim() : 1));
#endif
}

// A barrier through a count of arrivals, which starts as 0 and is never reset.
ASMVM_INLINE void meet_at(int32_t* arrivals, int32_t cores) {
    dsb(DSB_DDR);
    const int32_t round = ld_dev(arrivals, 0) / cores + 1;
    if constexpr (!has_vector_registers) set_st_atomic_cfg(ATOMIC_S32, ATOMIC_SUM);
    instruction("ST_ATOMIC", at(arrivals), 1);
    dsb(DSB_DDR);
    while (ld_dev(arrivals, 0) < round * cores) {}
    pipe_barrier(PIPE_ALL);
}

}  // namespace asmvm

namespace pto {

template <class Pipe, class T, TileSplitAxis Split, class... Events, asmvm::if_events<Events...> = 0>
PTO_INST RecordEvent TPUSH(Pipe& pipe, T& tile, int32_t subBlockId, Events&... events) {
    constexpr STPhase phase = Pipe::uses_unit_flag && !Pipe::is_direct ? STPhase::Final : STPhase::Unspecified;
    TSYNC(events...);
    return asmvm::push<Split, FixpipeParams<LayoutMode_t::NZ2ND, NoQuant, ReluPreMode::NoRelu, phase>>(pipe, tile, subBlockId);
}

// A GlobalTensor is a slot that TALLOC has given, and that the kernel has filled itself.
template <class Pipe, class T, TileSplitAxis Split, class... Events, asmvm::if_events<Events...> = 0>
PTO_INST RecordEvent TPUSH(Pipe& pipe, T& tile, Events&... events) {
    TSYNC(events...);
    if constexpr (is_global_data_v<T>) pipe.prod.template record<Split>();
    else TPUSH<Pipe, T, Split>(pipe, tile, get_subblockid());
    return {};
}

template <class Pipe, class T, class Config, class... Events>
PTO_INST RecordEvent TPUSH(Pipe& pipe, T& tile, Events&... events) {
    static_assert(T::Loc == TileType::Acc, "only an Acc tile is pushed with FixpipeParams");
    TSYNC(events...);
    return asmvm::push<TILE_NO_SPLIT, Config>(pipe, tile, 0);
}

template <class Pipe, class T, TileSplitAxis Split, class... Events, asmvm::if_events<Events...> = 0>
PTO_INST RecordEvent TPOP(Pipe& pipe, T& tile, int32_t subBlockId, Events&... events) {
    TSYNC(events...);
    return asmvm::pop<Split>(pipe, tile, subBlockId);
}

template <class Pipe, class T, TileSplitAxis Split, class... Events, asmvm::if_events<Events...> = 0>
PTO_INST RecordEvent TPOP(Pipe& pipe, T& tile, Events&... events) {
    TSYNC(events...);
    if constexpr (is_global_data_v<T>) {
        pipe.cons.template wait<Split>();
        asmvm::take_slot<Split>(pipe, pipe.cons, tile);
    } else {
        asmvm::pop<Split>(pipe, tile, get_subblockid());
    }
    return {};
}

template <class Pipe, class G, TileSplitAxis Split, class... Events>
PTO_INST RecordEvent TALLOC(Pipe& pipe, G& slot, Events&... events) {
    TSYNC(events...);
    asmvm::await_room<Split>(pipe);
    asmvm::take_slot<Split>(pipe, pipe.prod, slot);
    return {};
}

// Without direct paths, the pop of a tile has freed its slot.
template <class Pipe, TileSplitAxis Split, class... Events>
PTO_INST RecordEvent TFREE(Pipe& pipe, Events&... events) {
    TSYNC(events...);
    if constexpr (asmvm::HAS_DIRECT_PATHS) asmvm::release_slot<Split>(pipe);
    return {};
}

template <class Pipe, class G, TileSplitAxis Split, class... Events>
PTO_INST RecordEvent TFREE(Pipe& pipe, G&, Events&... events) {
    TSYNC(events...);
    asmvm::release_slot<Split>(pipe);
    return {};
}

template <class Pipe, class... Events, asmvm::if_events<Events...> = 0>
PTO_INST RecordEvent TFREE(Pipe& pipe, Events&... events) {
    TSYNC(events...);
    if (asmvm::HAS_DIRECT_PATHS && pipe.cons.isFree) pipe.cons.free();
    return {};
}

PTO_INST constexpr uint16_t getFFTSMsg(uint16_t mode, uint16_t id, uint16_t count = 1) { return asmvm::cross_message(mode, id, count); }

template <SyncCoreType Cores = SyncCoreType::AIVOnly>
PTO_INST void SYNCALL() {
    if constexpr (Cores == SyncCoreType::Mix) asmvm::emit("SYNCALL");
    else if constexpr (Cores == SyncCoreType::AICOnly ? asmvm::ON_CUBE : asmvm::ON_VECTOR) asmvm::emit("SYNCALL", asmvm::Word{"alike"});
    else pipe_barrier(PIPE_ALL);
}

template <SyncAllMode Mode, SyncCoreType Cores = SyncCoreType::AIVOnly, class G>
PTO_INST void SYNCALL(G& counter, int32_t cores = 0) {
    if constexpr (Mode == SyncAllMode::Hard) return SYNCALL<Cores>();
    pipe_barrier(PIPE_ALL);
    if constexpr (Cores == SyncCoreType::Mix) asmvm::meet_at(counter.data(), cores ? cores : asmvm::mixed_cores());
    else if constexpr (Cores == SyncCoreType::AICOnly ? asmvm::ON_CUBE : asmvm::ON_VECTOR)
        asmvm::meet_at(counter.data(), cores ? cores : get_block_num());
}

}  // namespace pto
