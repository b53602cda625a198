// Copies and signals between devices.
#pragma once

#include <asmvm/operands.h>
#include <pto/comm/comm_types.hpp>

namespace asmvm {

// A row whose first operand is left out: an integer register, whose value is returned.
template <class... Operands>
ASMVM_INLINE long long result_of(const char* mnemonic, const Operands&... operands) {
    asmvm_begin(mnemonic);
    (put(operands), ...);
    return asmvm_end_with_result("i64");
}

// Gives a tile that valid shape, as far as its type allows.
template <class T>
ASMVM_INLINE void resize(T& tile, int64_t rows, int64_t columns) {
    if constexpr (T::ValidRow == pto::DYNAMIC) tile.RowMaskInternal = rows;
    if constexpr (T::ValidCol == pto::DYNAMIC) tile.ColMaskInternal = columns;
}

// The routines leave each tile with the valid shape of the last piece that went through it.
template <class G, class T>
ASMVM_INLINE void leave_last_shapes(const G& source, T& ping, T* pong) {
    const int64_t *n = source.shape_.shape, rows = ping.GetValidRow(), columns = ping.GetValidCol();
    if (rows * columns == 0) return;
    const int64_t down = (n[3] + rows - 1) / rows, across = (n[4] + columns - 1) / columns;
    const int64_t count = n[0] * n[1] * n[2] * down * across;
    if (count == 0 || (n[0] * n[1] * n[2] * n[3] <= rows && across == 1)) return;
    const int64_t last_rows = n[3] - (down - 1) * rows, last_columns = n[4] - (across - 1) * columns;
    const int64_t rows_before = across == 1 && down > 1 ? rows : last_rows;
    const int64_t columns_before = across > 1 ? columns : last_columns;
    const bool ends_on_ping = !pong || count % 2;
    resize(ping, ends_on_ping ? last_rows : rows_before, ends_on_ping ? last_columns : columns_before);
    if (pong) resize(*pong, ends_on_ping ? rows_before : last_rows, ends_on_ping ? columns_before : last_columns);
}

// A tensor as the routines walk it: in the shape of `like`, and with no gap within a line.
template <class G, class Like>
ASMVM_INLINE auto walked(const G& tensor, const Like& like) {
    auto view = tensor_as<typename G::DType>(tensor);
    view.shape = tensor_as<typename G::DType>(like).shape;
    view.strides.at[G::layout == pto::Layout::DN ? 3 : 4] = 1;
    return view;
}

template <class T, class First = void, class... Others>
constexpr bool starts_with = std::is_same_v<T, First>;

template <class First, class... Others>
ASMVM_INLINE First& first_of(First& first, Others&...) { return first; }

// A tile as a window, whose declaration a copy does not resize: the valid shape is kept in the object.
template <class T, class Operand>
ASMVM_INLINE decltype(auto) staged(Operand& operand) {
    if constexpr (std::is_same_v<T, Operand>) return window(operand, 0, 0, operand.GetValidRow(), operand.GetValidCol());
    else return (operand);
}

// `rest` is a second tile, if any, and events.
template <class Dst, class Src, class T, class... Rest>
ASMVM_INLINE pto::RecordEvent copy_through(const char* mnemonic, bool adds, Dst& dst, Src& src, T& ping, Rest&... rest) {
    static_assert(std::is_same_v<typename Dst::DType, typename Src::DType> && Dst::layout == Src::layout &&
                  std::is_same_v<typename T::DType, typename Src::DType>,
                  "both tensors and the tile need one element type, and the tensors one layout");
    if constexpr (Src::layout != pto::Layout::ND && Src::layout != pto::Layout::DN) {
        return not_modelled("a copy between devices in a layout other than ND and DN");
    } else {
        const auto to = walked(dst, src), from = walked(src, src);
        if (adds) emit(mnemonic, to, from, staged<T>(ping), staged<T>(rest)..., option("atomic", "add"));
        else emit(mnemonic, to, from, staged<T>(ping), staged<T>(rest)...);
        if constexpr (starts_with<T, Rest...>) leave_last_shapes(src, ping, &first_of(rest...));
        else leave_last_shapes(src, ping, static_cast<T*>(nullptr));
        return {};
    }
}

template <class G>
ASMVM_INLINE TensorView<int32_t> signals(const G& tensor) {
    static_assert(std::is_same_v<typename G::DType, int32_t>, "a signal is an int32_t");
    return tensor_as<int32_t>(tensor);
}

// Calls `act` with the comparison's name, which must be a constant within a row.
template <class Act>
ASMVM_INLINE auto comparing(pto::comm::WaitCmp comparison, Act act) {
    using Cmp = pto::comm::WaitCmp;
    return comparison == Cmp::EQ ? act("eq") : comparison == Cmp::NE ? act("ne") : comparison == Cmp::GT ? act("gt")
         : comparison == Cmp::GE ? act("ge") : comparison == Cmp::LT ? act("lt") : act("le");
}

struct Scratch {
    uint8_t* start;
    long long size;
};

template <>
struct Writer<Scratch> {
    static ASMVM_INLINE void write(const Scratch& bytes) { asmvm_destination(bytes.start, "ub", "u8", bytes.size); }
};

ASMVM_INLINE Scratch scratch_of(const pto::comm::AsyncSession& session) {
    return {session.tmpBufAddr, session.tmpBufSize};
}

template <pto::comm::DmaEngine Engine, class Dst, class Src, class... Rest>
ASMVM_INLINE pto::comm::AsyncEvent start_copy(const char* mnemonic, Dst& dst, Src& src,
                                              const pto::comm::AsyncSession& session, Rest&... rest) {
    using Element = typename Src::DType;
    static_assert(std::is_same_v<typename Dst::DType, Element>, "both tensors need one element type");
    (wait_if_event(rest), ...);
    if constexpr (Engine != pto::comm::DmaEngine::SDMA) {
        asmvm_not_modelled("the engines URMA and RDMA");
        return {};
    } else {
        asmvm_assert(session.valid, "the session has not been built");
        auto to = tensor_as<Element>(dst), from = tensor_as<Element>(src);
        // The routine that stages a put on a chip with vector registers ignores the offset.
        const uint64_t offset = has_vector_registers && mnemonic[1] == 'P' ? 0 : session.commBlockOffset;
        to.start = reinterpret_cast<uint8_t*>(dst.data()) + offset;
        from.start = reinterpret_cast<uint8_t*>(src.data()) + offset;
        return {uint64_t(result_of(mnemonic, to, from, scratch_of(session), option("session", session.channelGroupIdx),
                                   option("id", session.syncId), option("queues", session.queueNum))), Engine};
    }
}

}  // namespace asmvm

namespace pto::comm {

template <AtomicType Atomic = AtomicType::AtomicNone, class Dst, class Src, class T, class... Rest,
          std::enable_if_t<!asmvm::starts_with<AtomicType, std::remove_cv_t<Rest>...>, int> = 0>
PTO_INST RecordEvent TPUT(Dst& dst, Src& src, T& ping, Rest&... rest) {
    return asmvm::copy_through("TPUT", Atomic == AtomicType::AtomicAdd, dst, src, ping, rest...);
}

template <class Dst, class Src, class T, class... Events>
PTO_INST RecordEvent TPUT(Dst& dst, Src& src, T& tile, AtomicType atomic, Events&... events) {
    return asmvm::copy_through("TPUT", atomic == AtomicType::AtomicAdd, dst, src, tile, events...);
}

template <class Dst, class Src, class T, class... Rest>
PTO_INST RecordEvent TGET(Dst& dst, Src& src, T& ping, Rest&... rest) {
    return asmvm::copy_through("TGET", false, dst, src, ping, rest...);
}

template <class G, class... Events>
PTO_INST void TNOTIFY(G& signal, int32_t value, NotifyOp op, Events&... events) {
    static_assert(std::is_same_v<typename G::DType, int32_t>, "a signal is an int32_t");
    if (op == NotifyOp::AtomicAdd) asmvm::emit("TNOTIFY", asmvm::at(signal.data()), value, "add", events...);
    else asmvm::emit("TNOTIFY", asmvm::at(signal.data()), value, "set", events...);
}

template <class G, class... Events>
PTO_INST void TWAIT(G& signals, int32_t value, WaitCmp cmp, Events&... events) {
    asmvm::comparing(cmp, [&](const char* name) __attribute__((always_inline)) {
        return asmvm::emit("TWAIT", asmvm::signals(signals), value, name, events...);
    });
}

template <class G, class... Events>
PTO_INST bool TTEST(G& signals, int32_t value, WaitCmp cmp, Events&... events) {
    (events.Wait(), ...);
    return asmvm::comparing(cmp, [&](const char* name) __attribute__((always_inline)) {
        return asmvm::result_of("TTEST", asmvm::signals(signals), value, name);
    });
}

template <DmaEngine Engine = DmaEngine::SDMA, class T, asmvm::if_tiles<T> = 0>
PTO_INST bool BuildAsyncSession(T& scratch, uint8_t* workspace, AsyncSession& session, uint32_t sync = 0,
                                const sdma::SdmaBaseConfig& config = {sdma::kDefaultSdmaBlockBytes, 0, 1},
                                uint32_t channel = sdma::kAutoChannelGroupIdx) {
    static_assert(T::Loc == TileType::Vec, "the scratch tile lies in UB");
    constexpr uint32_t all_queues = 48;
    session.engine = Engine;
    session.tmpBufAddr = reinterpret_cast<uint8_t*>(scratch.data());
    session.tmpBufSize = T::Numel * sizeof(typename T::DType);
    session.syncId = sync, session.queueNum = config.queue_num, session.commBlockOffset = config.comm_block_offset;
    session.channelGroupIdx = channel == sdma::kAutoChannelGroupIdx ? get_block_idx() : channel;
    session.valid = workspace && sync < 8 && config.queue_num && session.channelGroupIdx < all_queues / config.queue_num;
    if (session.valid) asmvm::instruction("ASYNC_SESSION", asmvm::scratch_of(session), asmvm::option("id", sync));
    return session.valid;
}

template <DmaEngine Engine, class... Operands, std::enable_if_t<Engine != DmaEngine::SDMA, int> = 0>
PTO_INST bool BuildAsyncSession(uint8_t*, Operands&&...) {
    asmvm_not_modelled("the engines URMA and RDMA");
    return false;
}

// `rest` is events, after a peer that SDMA ignores.
template <DmaEngine Engine = DmaEngine::SDMA, class Dst, class Src, class... Rest>
PTO_INST AsyncEvent TPUT_ASYNC(Dst& dst, Src& src, const AsyncSession& session, Rest&&... rest) {
    return asmvm::start_copy<Engine>("TPUT_ASYNC", dst, src, session, rest...);
}

template <DmaEngine Engine = DmaEngine::SDMA, class Dst, class Src, class... Rest>
PTO_INST AsyncEvent TGET_ASYNC(Dst& dst, Src& src, const AsyncSession& session, Rest&&... rest) {
    return asmvm::start_copy<Engine>("TGET_ASYNC", dst, src, session, rest...);
}

ASMVM_INLINE bool AsyncEvent::Wait(const AsyncSession& session) const {
    if (valid()) {
        asmvm::instruction("WAIT_ASYNC", handle, asmvm::scratch_of(session),
                           asmvm::option("session", session.channelGroupIdx));
    }
    return true;
}

ASMVM_INLINE bool AsyncEvent::Test(const AsyncSession& session) const {
    return !valid() || asmvm::result_of("TEST_ASYNC", handle, asmvm::scratch_of(session),
                                        asmvm::option("session", session.channelGroupIdx));
}

}  // namespace pto::comm
