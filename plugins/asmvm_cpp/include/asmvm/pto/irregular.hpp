// Gathers, scatters, sorts, joins, transposes and generated tiles.
#pragma once

#include <asmvm/operands.h>
#include <asmvm/vector_operands.h>

namespace pto {

enum class GatherExec : uint8_t { Scalar, Simt };

struct MrgSortExecutedNumList {
    uint16_t mrgSortList0, mrgSortList1, mrgSortList2, mrgSortList3;
};

}  // namespace pto

namespace asmvm {

// Only a merge that stops at an exhausted list writes its counts.
template <bool Exhausted, class... Operands>
ASMVM_INLINE pto::RecordEvent merge_lists(pto::MrgSortExecutedNumList& counts, Operands&... operands) {
    if constexpr (!Exhausted) {
        return emit("TMRGSORT", operands...);
    } else {
        uint16_t* taken = special_register<uint16_t>(MERGE_COUNTS);
        emit("TMRGSORT", operands..., option("exhausted", 1), option("taken", at(taken)));
        if constexpr (ON_VECTOR) counts = {taken[0], taken[1], taken[2], taken[3]};
        return {};
    }
}

// Each by the enumeration that chooses it.
constexpr const char* PATTERNS[] = {nullptr, "P0101", "P1010", "P0001", "P0010", "P0100", "P1000", "P1111"};
constexpr const char* AXES[] = {"row", "col"};
constexpr const char* COALESCING[] = {"row", "elem"};
constexpr const char* GATHER_BOUNDS[] = {"undefined", "clamp", "wrap", "zero"};
constexpr const char* SCATTER_BOUNDS[] = {"undefined", "skip", "clamp", "wrap"};
constexpr const char* SCATTER_ATOMICS[] = {"none", "add", "max", "min"};
constexpr const char* HISTOGRAM_BYTES[] = {"BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3"};

template <const auto& Words, auto Choice>
inline constexpr const char* word_among = Words[int(Choice)];

template <class T, class G, class Indices>
constexpr const char* lacking_lookup() {
    if (T::Loc != pto::TileType::Vec || !pto::is_tile_data_v<Indices>) return "MGATHER of elements into L1";
    return G::layout == pto::Layout::NZ ? "a table in Layout::NZ" : nullptr;
}

// The scalar unit reads each index from global memory, and MTE2 loads that row.
template <pto::GatherOOB Bounds, class Dst, class Table, class Indices>
ASMVM_INLINE pto::RecordEvent gather_rows_into_l1(Dst& dst, Table& table, Indices& indices) {
    using pto::GatherOOB;
    static_assert(pto::GetTileLayoutCustom<Dst>() == pto::TileLayoutCustom::NZ && Table::layout == pto::Layout::ND,
                  "MGATHER into L1 takes a table in Layout::ND and a tile in fractals, as TileMat has them");
    static_assert(std::is_same_v<typename Dst::DType, typename Table::DType>, "the table and the tile differ in type");
    static_assert(std::is_integral_v<typename Indices::DType> && sizeof(typename Indices::DType) == 4,
                  "an index is an int32_t or a uint32_t");
    if constexpr (!ON_CUBE) return {};
    const int64_t* n = table.shape_.shape;
    const uint32_t count = n[0] * n[1] * n[2] * n[3];
    const int64_t stride = table.stride_.stride[3], columns = dst.GetValidCol();
    // The routine clears the whole tile first. Clearing only what is not loaded gives the same bytes.
    constexpr int64_t block = Dst::InnerCols;
    const int64_t rows = dst.GetValidRow(), loaded = (columns + block - 1) / block * block;
    if constexpr (Bounds == GatherOOB::Zero) {
        if (loaded < Dst::Cols) emit("TEXPANDS", window(dst, 0, loaded, rows, Dst::Cols - loaded), 0);
        if (rows < Dst::Rows) emit("TEXPANDS", window(dst, rows, 0, Dst::Rows - rows, Dst::Cols), 0);
    }
    for (int64_t row = 0; row < rows; ++row) {
        uint32_t index = indices.data()[row];
        if (Bounds == GatherOOB::Zero && index >= count) {
            emit("TEXPANDS", window(dst, row, 0, 1, loaded), 0);
            continue;
        }
        if (Bounds == GatherOOB::Clamp && index >= count) index = count - 1;
        if (Bounds == GatherOOB::Wrap) index %= count;
        emit("TLOAD", window(dst, row, 0, 1, columns), matrix(table.data() + index * stride, 1, columns, stride));
    }
    pto::PtoSetWaitFlag<PIPE_S, PIPE_MTE2>();
    return {};
}

// Copies the start of a row on V, as integers of at least 16 bits.
template <class Dst, class Src>
ASMVM_INLINE void copy_row_start(Dst& dst, Src& src, int row, unsigned column, unsigned count) {
    using Lane = std::conditional_t<sizeof(typename Dst::DType) == 4, int32_t, int16_t>;
    constexpr unsigned per_lane = sizeof(Lane) / sizeof(typename Dst::DType);
    using To = pto::Tile<Dst::Loc, Lane, Dst::Rows, Dst::Cols / per_lane>;
    using From = pto::Tile<Src::Loc, Lane, Src::Rows, Src::Cols / per_lane>;
    const unsigned lanes = (count + per_lane - 1) / per_lane;
    asmvm_assert(count > 0, "TCONCAT of no elements of a row: on this chip the routine's count of repeats wraps around");
    emit("TADDS", Window<To>{view_as<To>(dst, To::Rows, To::Cols), row, column / per_lane, 1, lanes},
         Window<From>{view_as<From>(src, From::Rows, From::Cols), row, 0, 1, lanes}, 0);
}

// Without vector registers, the scalar unit reads the lengths, and copies what does not start on a block.
template <class Dst, class Left, class Right, class Lefts, class Rights, class... Totals>
ASMVM_INLINE void join_rows_in_memory(Dst& dst, Left& left, Right& right, Lefts& lefts, Rights& rights,
        Totals&... totals) {
    using Index = typename Lefts::DType;
    const unsigned width = dst.GetValidCol();
    for (unsigned row = 0; row < dst.GetValidRow(); ++row) {
        pto::PtoSetWaitFlag<PIPE_MTE2, PIPE_S>();
        const unsigned asked_left = lefts.GetValue(row * Lefts::RowStride) / sizeof(Index);
        const unsigned asked_right = rights.GetValue(row * Rights::RowStride) / sizeof(Index);
        const Index total = asked_left + asked_right;
        (totals.SetValue(row * Totals::RowStride, (total < Index(width) ? total : Index(width)) * sizeof(Index)), ...);
        const unsigned first = asked_left < width ? asked_left : width;
        const unsigned second = asked_right < width - first ? asked_right : width - first;
        pto::PtoSetWaitFlag<PIPE_S, PIPE_V>();
        copy_row_start(dst, left, row, 0, first);
        if (first * sizeof(typename Dst::DType) % pto::BLOCK_BYTE_SIZE == 0) {
            copy_row_start(dst, right, row, first, second);
            continue;
        }
        pto::PtoSetWaitFlag<PIPE_V, PIPE_S>();
        for (unsigned k = 0; k < second; ++k)
            dst.SetValue(row * Dst::RowStride + first + k, right.GetValue(row * Right::RowStride + k));
        pto::PtoSetWaitFlag<PIPE_S, PIPE_V>();
        pto::PtoSetWaitFlag<PIPE_S, PIPE_MTE3>();
    }
}

}  // namespace asmvm

namespace pto {

template <class Dst, class Src, class Indices, class Tmp, class... Events, asmvm::if_tiles<Indices, Tmp> = 0,
          asmvm::if_events<Events...> = 0>
PTO_INST RecordEvent TGATHER(Dst& dst, Src& src, Indices& indices, Tmp& tmp, Events&... events) {
    return asmvm::emit("TGATHER", asmvm::bits(dst), asmvm::bits(src), indices, tmp, events...);
}

template <class Dst, class Src, MaskPattern Pattern = MaskPattern::P1111, auto Axis = GatherAxis::GATHER_ROW,
          class... Events, asmvm::if_events<Events...> = 0>
PTO_INST RecordEvent TGATHER(Dst& dst, Src& src, Events&... events) {
    return asmvm::emit("TGATHER", asmvm::bits(dst), asmvm::bits(src),
                       asmvm::option("pattern", asmvm::word_among<asmvm::PATTERNS, Pattern>),
                       asmvm::option("axis", asmvm::word_among<asmvm::AXES, Axis>), events...);
}

template <class Dst, class Src, class Bound, class Counts, class Tmp, CmpMode Mode, class... Events>
PTO_INST RecordEvent TGATHER(Dst&, Src&, Bound&, Counts&, Tmp&, int, Events&...) {
    return asmvm::not_modelled("TGATHER by comparison");
}

template <class Dst, class Src, class Offsets, class... Events>
PTO_INST RecordEvent TGATHERB(Dst& dst, Src& src, Offsets& offsets, Events&... events) {
    return asmvm::emit("TGATHERB", dst, src, offsets, events...);
}

template <class Dst, class Src, class Indices, class... Events, asmvm::if_tiles<Indices> = 0>
PTO_INST RecordEvent TSCATTER(Dst& dst, Src& src, Indices& indices, Events&... events) {
    return asmvm::emit("TSCATTER", dst, src, indices, events...);
}

template <MaskPattern Pattern = MaskPattern::P1111, auto Axis = ScatterAxis::SCATTER_ROW, class Dst, class Src,
          class... Events, asmvm::if_events<Events...> = 0>
PTO_INST RecordEvent TSCATTER(Dst& dst, Src& src, Events&... events) {
    return asmvm::emit("TSCATTER", dst, src, asmvm::option("pattern", asmvm::word_among<asmvm::PATTERNS, Pattern>),
                       asmvm::option("axis", asmvm::word_among<asmvm::AXES, Axis>), events...);
}

template <Coalesce Mode = Coalesce::Row, GatherOOB Bounds = GatherOOB::Undefined, GatherExec = GatherExec::Scalar,
          class Dst, class Table, class Indices, class... Rest>
PTO_INST RecordEvent MGATHER(Dst& dst, Table& table, Indices& indices, Rest&... rest) {
    if constexpr (Dst::Loc == TileType::Mat && Mode == Coalesce::Row && is_global_data_v<Indices>)
        return (asmvm::wait_if_event(rest), ...), asmvm::gather_rows_into_l1<Bounds>(dst, table, indices);
    else if constexpr (constexpr const char* what = asmvm::lacking_lookup<Dst, Table, Indices>(); what != nullptr)
        return asmvm::not_modelled(what);
    else return asmvm::emit("MGATHER", dst, table, indices,
                            asmvm::option("coalesce", asmvm::word_among<asmvm::COALESCING, Mode>),
                            asmvm::option("oob", asmvm::word_among<asmvm::GATHER_BOUNDS, Bounds>), rest...);
}

template <Coalesce Mode = Coalesce::Row, ScatterAtomicOp Atomic = ScatterAtomicOp::None,
          ScatterOOB Bounds = ScatterOOB::Undefined, ScatterConflict = ScatterConflict::Last, class Table, class Src,
          class Indices, class... Events>
PTO_INST RecordEvent MSCATTER(Table& table, Src& src, Indices& indices, Events&... events) {
    if constexpr (constexpr const char* what = asmvm::lacking_lookup<Src, Table, Indices>(); what != nullptr)
        return asmvm::not_modelled(what);
    else return asmvm::emit("MSCATTER", table, src, indices,
                            asmvm::option("coalesce", asmvm::word_among<asmvm::COALESCING, Mode>),
                            asmvm::option("atomic", asmvm::word_among<asmvm::SCATTER_ATOMICS, Atomic>),
                            asmvm::option("oob", asmvm::word_among<asmvm::SCATTER_BOUNDS, Bounds>), events...);
}

template <class Dst, class Src, class Indices, class... Tmp>
PTO_INST RecordEvent TSORT32(Dst& dst, Src& src, Indices& indices, Tmp&... tmp) {
    return asmvm::emit("TSORT32", dst, src, indices, tmp...);
}

template <class Dst, class Src, class... Events>
PTO_INST RecordEvent TMRGSORT(Dst& dst, Src& src, uint32_t block_length, Events&... events) {
    return asmvm::emit("TMRGSORT", dst, src, block_length, events...);
}

template <class Dst, class Tmp, class A, class B, bool Exhausted, class... Events>
PTO_INST RecordEvent TMRGSORT(Dst& dst, MrgSortExecutedNumList& counts, Tmp& tmp, A& a, B& b, Events&... events) {
    return asmvm::merge_lists<Exhausted>(counts, dst, tmp, a, b, events...);
}

template <class Dst, class Tmp, class A, class B, class C, bool Exhausted, class... Events>
PTO_INST RecordEvent TMRGSORT(Dst& dst, MrgSortExecutedNumList& counts, Tmp& tmp, A& a, B& b, C& c, Events&... events) {
    return asmvm::merge_lists<Exhausted>(counts, dst, tmp, a, b, c, events...);
}

template <class Dst, class Tmp, class A, class B, class C, class D, bool Exhausted, class... Events>
PTO_INST RecordEvent TMRGSORT(Dst& dst, MrgSortExecutedNumList& counts, Tmp& tmp, A& a, B& b, C& c, D& d, Events&... events) {
    return asmvm::merge_lists<Exhausted>(counts, dst, tmp, a, b, c, d, events...);
}

template <class Dst, class Left, class Right, class... Events, asmvm::if_events<Events...> = 0>
PTO_INST RecordEvent TCONCAT(Dst& dst, Left& left, Right& right, Events&... events) {
    return asmvm::emit("TCONCAT", dst, left, right, events...);
}

template <class Dst, class Left, class Right, class Lefts, class Rights, class... Events,
          asmvm::if_tiles<Lefts, Rights> = 0, asmvm::if_events<Events...> = 0>
PTO_INST RecordEvent TCONCAT(Dst& dst, Left& left, Right& right, Lefts& lefts, Rights& rights, Events&... events) {
    TSYNC(events...);
    if constexpr (asmvm::has_vector_registers) asmvm::emit("TCONCAT", dst, left, right, lefts, rights);
    else asmvm::join_rows_in_memory(dst, left, right, lefts, rights);
    return {};
}

template <class Dst, class Left, class Right, class Totals, class Lefts, class Rights, class... Events,
          asmvm::if_tiles<Rights> = 0>
PTO_INST RecordEvent TCONCAT(Dst& dst, Left& left, Right& right, Totals& totals, Lefts& lefts, Rights& rights,
        Events&... events) {
    TSYNC(events...);
    if constexpr (asmvm::has_vector_registers) asmvm::emit("TCONCAT", dst, left, right, totals, lefts, rights);
    else asmvm::join_rows_in_memory(dst, left, right, lefts, rights, totals);
    return {};
}

template <class... Tiles>
PTO_INST void TCONCAT_IMPL(Tiles&... tiles) { TCONCAT(tiles...); }

template <class Dst, class Src, class... Events>
PTO_INST RecordEvent TINTERLEAVE(Dst& dst1, Dst& dst0, Src& src1, Src& src0, Events&... events) {
    return asmvm::emit("TINTERLEAVE", dst1, dst0, src1, src0, events...);
}

// `rest` is the second source, if any, and then events.
template <class Dst, class Src, class... Rest>
PTO_INST RecordEvent TDEINTERLEAVE(Dst& dst1, Dst& dst0, Src& src, Rest&... rest) {
    return asmvm::emit("TDEINTERLEAVE", dst1, dst0, src, rest...);
}

template <class Dst, class Src, class Tmp, class... Events>
PTO_INST RecordEvent TTRANS(Dst& dst, Src& src, Tmp& tmp, Events&... events) {
    return asmvm::emit("TTRANS", asmvm::bits(dst), asmvm::bits(src), asmvm::bits(tmp), events...);
}

template <class Dst, class Start, int Descending, class... Events>
PTO_INST RecordEvent TCI(Dst& dst, Start start, Events&... events) {
    return asmvm::emit("TCI", dst, start, asmvm::option("descending", Descending), events...);
}

template <class Dst, class Tmp, class Start, int Descending, class... Events>
PTO_INST RecordEvent TCI(Dst& dst, Start start, Tmp& tmp, Events&... events) {
    return asmvm::emit("TCI", dst, start, tmp, asmvm::option("descending", Descending), events...);
}

template <class Dst, int Upper, class... Events>
PTO_INST RecordEvent TTRI(Dst& dst, int diagonal, Events&... events) {
    return asmvm::emit("TTRI", dst, diagonal, asmvm::option("upper", Upper), events...);
}

template <HistByte Byte, class Dst, class Src, class Filter, class... Events>
PTO_INST RecordEvent THISTOGRAM(Dst& dst, Src& src, Filter& filter, Events&... events) {
    return asmvm::emit("THISTOGRAM", dst, src, filter,
            asmvm::option("byte", asmvm::word_among<asmvm::HISTOGRAM_BYTES, Byte>), events...);
}

template <uint16_t Rounds = 10, class Dst, class... Events>
PTO_INST RecordEvent TRANDOM(Dst& dst, TRandomKey& key, TRandomCounter& counter, Events&... events) {
    using namespace asmvm;
    return emit("TRANDOM", dst, option("key", list(key[0], key[1])),
                option("counter", list(counter[0], counter[1], counter[2], counter[3])), option("rounds", Rounds), events...);
}

}  // namespace pto
