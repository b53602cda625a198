// Collectives. A group may list any tensors, so each is written out as loads, stores and flags.
#pragma once

#include <asmvm/pto/communication.hpp>
#include <asmvm/pto/transfer.hpp>
#include <asmvm/pto/vectors.hpp>

namespace asmvm {

// A part of a tensor that fits a tile.
struct Piece {
    int64_t start[5], rows, columns;

    // That part of the tensor at `data`, which has the strides of `like`.
    template <class G>
    ASMVM_INLINE auto of(typename G::DType* data, const G& like, int64_t rows_before = 0) const {
        using Part = pto::GlobalTensor<typename G::DType, pto::Shape<1, 1, 1>, pto::Stride<>, G::layout>;
        const int64_t* s = like.stride_.stride;
        data += start[0] * s[0] + start[1] * s[1] + start[2] * s[2] + (start[3] + rows_before) * s[3] + start[4] * s[4];
        return Part(data, {rows, columns}, {s[0], s[1], s[2], s[3], s[4]});
    }
};

// Calls `act` for each piece of the tile's valid shape. Where one is all, the tile keeps that shape.
template <class G, class Act>
ASMVM_INLINE void for_pieces(const G& tensor, int64_t rows, int64_t columns, Act act) {
    const int64_t* n = tensor.shape_.shape;
    asmvm_assert(rows > 0 && columns > 0, "the tile of a collective has an empty valid region");
    const bool is_cut = n[0] * n[1] * n[2] * n[3] > rows || n[4] > columns;
    for (int64_t matrix = 0; matrix < n[0] * n[1] * n[2]; ++matrix) {
        for (int64_t top = 0; top < n[3]; top += rows) {
            for (int64_t left = 0; left < n[4]; left += columns) {
                act(Piece{{matrix / (n[1] * n[2]), matrix / n[2] % n[1], matrix % n[2], top, left},
                          n[3] - top < rows ? n[3] - top : rows, n[4] - left < columns ? n[4] - left : columns}, is_cut);
            }
        }
    }
}

template <class T>
ASMVM_INLINE void fit(T& tile, const Piece& piece, bool is_cut) {
    if (!is_cut) return;
    resize(tile, piece.rows, piece.columns);
    asmvm_assert(tile.GetValidRow() == piece.rows && tile.GetValidCol() == piece.columns,
                 "the static valid shape of the tile must divide the tensor");
}

ASMVM_INLINE void hand_over(const char* from, const char* to, int event) {
    instruction("set_flag", from, to, event);
    instruction("wait_flag", from, to, event);
}

// One staging tile, or two that take turns.
template <class T>
struct Staging {
    T &ping, &pong;
    bool has_two;
    int turn = 0;

    template <class Act>
    ASMVM_INLINE void next(bool takes_turns, Act act) {
        if (turn) act(pong, 1);
        else act(ping, 0);
        if (has_two && takes_turns) turn ^= 1;
    }
};

// Waits for the events among `rest`, which may start with a second tile.
template <pto::comm::CollEngine Engine, class Group, class T, class... Rest>
ASMVM_INLINE Staging<T> begin_collective(const Group& group, T& ping, Rest&... rest) {
    if constexpr (Engine != pto::comm::CollEngine::AIV) asmvm_not_modelled("collectives on the CCU");
    (wait_if_event(rest), ...);
    asmvm_assert(0 <= group.rootIdx && group.rootIdx < group.nranks, "the root is not a rank of the group");
    if constexpr (starts_with<T, Rest...>) return {ping, first_of(rest...), true};
    else return {ping, ping, false};
}

#define ASMVM_LAMBDA(...) [&](__VA_ARGS__) __attribute__((always_inline))

// Each rank has the next rows of `whole`.
template <bool Gathers, class Group, class G, class T>
ASMVM_INLINE pto::RecordEvent by_rank(Group& group, G& whole, Staging<T> staging) {
    const int64_t rows = staging.ping.GetValidRow(), columns = staging.ping.GetValidCol();
    const auto first = group[0];
    for (int rank = 0; rank < group.nranks; ++rank) {
        for_pieces(first, rows, columns, ASMVM_LAMBDA(const Piece& piece, bool is_cut) {
            auto own = piece.of(group[rank].data(), first);
            auto part = piece.of(whole.data(), whole, rank * first.GetShape(3));
            staging.next(is_cut, ASMVM_LAMBDA(T& tile, int event) {
                fit(tile, piece, is_cut);
                if constexpr (Gathers) pto::TLOAD(tile, own);
                else pto::TLOAD(tile, part);
                hand_over("MTE2", "MTE3", event);
                if constexpr (Gathers) pto::TSTORE(part, tile);
                else pto::TSTORE(own, tile);
                hand_over("MTE3", "MTE2", event);
            });
        });
    }
    return {};
}

template <class Group, class G, class T>
ASMVM_INLINE pto::RecordEvent reduce_group(Group& group, G& dst, T& total, Staging<T> staging, pto::comm::ReduceOp op) {
    const auto root = group[group.rootIdx];
    for_pieces(root, total.GetValidRow(), total.GetValidCol(), ASMVM_LAMBDA(const Piece& piece, bool is_cut) {
        auto own = piece.of(root.data(), root);
        fit(total, piece, is_cut);
        pto::TLOAD(total, own);
        if (group.nranks > 1) hand_over("MTE2", "V", 0);
        staging.turn = 0;
        for (int rank = 0; rank < group.nranks; ++rank) {
            if (rank == group.rootIdx) continue;
            auto theirs = piece.of(group[rank].data(), root);
            staging.next(true, ASMVM_LAMBDA(T& tile, int event) {
                fit(tile, piece, is_cut);
                pto::TLOAD(tile, theirs);
                hand_over("MTE2", "V", 1 + event);
                if (op == pto::comm::ReduceOp::Sum) pto::TADD(total, total, tile);
                else if (op == pto::comm::ReduceOp::Max) pto::TMAX(total, total, tile);
                else pto::TMIN(total, total, tile);
                hand_over("V", "MTE2", 0);
            });
        }
        if (group.nranks > 1) hand_over("V", "MTE3", 0);
        else hand_over("MTE2", "MTE3", 0);
        auto result = piece.of(dst.data(), dst);
        pto::TSTORE(result, total);
        hand_over("MTE3", "MTE2", 0);
    });
    return {};
}

}  // namespace asmvm

namespace pto::comm {

template <CollEngine Engine = CollEngine::AIV, class Group, class G, class T, class... Rest>
PTO_INST RecordEvent TGATHER(Group& group, G& dst, T& ping, Rest&... rest) {
    return asmvm::by_rank<true>(group, dst, asmvm::begin_collective<Engine>(group, ping, rest...));
}

template <CollEngine Engine = CollEngine::AIV, class Group, class G, class T, class... Rest>
PTO_INST RecordEvent TSCATTER(Group& group, G& src, T& ping, Rest&... rest) {
    return asmvm::by_rank<false>(group, src, asmvm::begin_collective<Engine>(group, ping, rest...));
}

template <CollEngine Engine = CollEngine::AIV, class Group, class G, class T, class... Rest>
PTO_INST RecordEvent TBROADCAST(Group& group, G& src, T& ping, Rest&... rest) {
    auto staging = asmvm::begin_collective<Engine>(group, ping, rest...);
    const auto first = group[0];
    asmvm::for_pieces(src, ping.GetValidRow(), ping.GetValidCol(), ASMVM_LAMBDA(const asmvm::Piece& piece, bool is_cut) {
        auto source = piece.of(src.data(), src);
        staging.next(is_cut, ASMVM_LAMBDA(T& tile, int event) {
            asmvm::fit(tile, piece, is_cut);
            TLOAD(tile, source);
            asmvm::hand_over("MTE2", "MTE3", event);
            for (int rank = 0; rank < group.nranks; ++rank) {
                auto theirs = piece.of(group[rank].data(), first);
                TSTORE(theirs, tile);
            }
            asmvm::hand_over("MTE3", "MTE2", event);
        });
    });
    return {};
}

template <CollEngine Engine = CollEngine::AIV, class Group, class G, class T, class... Rest>
PTO_INST RecordEvent TREDUCE(Group& group, G& dst, T& total, T& tile, ReduceOp op, Rest&... rest) {
    return asmvm::reduce_group(group, dst, total, asmvm::begin_collective<Engine>(group, tile, rest...), op);
}

template <CollEngine Engine = CollEngine::AIV, class Group, class G, class T, class... Rest>
PTO_INST RecordEvent TREDUCE(Group& group, G& dst, T& total, T& ping, T& pong, ReduceOp op, Rest&... rest) {
    return asmvm::reduce_group(group, dst, total, asmvm::begin_collective<Engine>(group, ping, pong, rest...), op);
}

}  // namespace pto::comm

#undef ASMVM_LAMBDA
