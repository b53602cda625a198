// Gathers, scatters, sorts, joins, transposes and generated tiles.
#pragma once

#include <asmvm/operands.h>

namespace pto {

enum class GatherExec : uint8_t { Scalar, Simt };

struct MrgSortExecutedNumList {
    uint16_t mrgSortList0, mrgSortList1, mrgSortList2, mrgSortList3;
};

}  // namespace pto

namespace asmvm {

// Each by the enumeration that chooses it.
constexpr const char* PATTERNS[] = {nullptr, "P0101", "P1010", "P0001", "P0010", "P0100", "P1000", "P1111"};
constexpr const char* AXES[] = {"row", "col"};
constexpr const char* COALESCING[] = {"row", "elem"};
constexpr const char* GATHER_BOUNDS[] = {"undefined", "clamp", "wrap", "zero"};
constexpr const char* SCATTER_BOUNDS[] = {"undefined", "skip", "clamp", "wrap"};
constexpr const char* SCATTER_ATOMICS[] = {"none", "add", "max", "min"};
constexpr const char* HISTOGRAM_BYTES[] = {"BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3"};

template <const auto& Words, auto Choice>
inline constexpr const char* word_for = Words[int(Choice)];

template <class... Ts>
using if_events = std::enable_if_t<pto::all_events_v<Ts...>, int>;
template <class... Ts>
using if_tiles = std::enable_if_t<(pto::is_tile_data_v<Ts> && ...), int>;

template <class T, class G, class Indices>
constexpr const char* lacking_lookup() {
    if (T::Loc != pto::TileType::Vec || !pto::is_tile_data_v<Indices>) return "MGATHER into L1";
    return G::layout == pto::Layout::NZ ? "a table in Layout::NZ" : nullptr;
}

}  // namespace asmvm

namespace pto {

template <class Dst, class Src, class Indices, class Tmp, class... Events, asmvm::if_tiles<Indices, Tmp> = 0, asmvm::if_events<Events...> = 0>
PTO_INST RecordEvent TGATHER(Dst& dst, Src& src, Indices& indices, Tmp& tmp, Events&... events) {
    return asmvm::emit("TGATHER", asmvm::bits(dst), asmvm::bits(src), indices, tmp, events...);
}

template <class Dst, class Src, MaskPattern Pattern = MaskPattern::P1111, auto Axis = GatherAxis::GATHER_ROW, class... Events,
          asmvm::if_events<Events...> = 0>
PTO_INST RecordEvent TGATHER(Dst& dst, Src& src, Events&... events) {
    return asmvm::emit("TGATHER", asmvm::bits(dst), asmvm::bits(src), asmvm::option("pattern", asmvm::word_for<asmvm::PATTERNS, Pattern>),
                       asmvm::option("axis", asmvm::word_for<asmvm::AXES, Axis>), events...);
}

template <class Dst, class Src, class Bound, class Counts, class Tmp, CmpMode Mode, class... Events>
PTO_INST RecordEvent TGATHER(Dst&, Src&, Bound&, Counts&, Tmp&, int, Events&...) { return asmvm::not_modelled("TGATHER by comparison"); }

template <class Dst, class Src, class Offsets, class... Events>
PTO_INST RecordEvent TGATHERB(Dst& dst, Src& src, Offsets& offsets, Events&... events) {
    return asmvm::emit("TGATHERB", dst, src, offsets, events...);
}

template <class Dst, class Src, class Indices, class... Events, asmvm::if_tiles<Indices> = 0>
PTO_INST RecordEvent TSCATTER(Dst& dst, Src& src, Indices& indices, Events&... events) {
    return asmvm::emit("TSCATTER", dst, src, indices, events...);
}

template <MaskPattern Pattern = MaskPattern::P1111, auto Axis = ScatterAxis::SCATTER_ROW, class Dst, class Src, class... Events,
          asmvm::if_events<Events...> = 0>
PTO_INST RecordEvent TSCATTER(Dst& dst, Src& src, Events&... events) {
    return asmvm::emit("TSCATTER", dst, src, asmvm::option("pattern", asmvm::word_for<asmvm::PATTERNS, Pattern>),
                       asmvm::option("axis", asmvm::word_for<asmvm::AXES, Axis>), events...);
}

template <Coalesce Mode = Coalesce::Row, GatherOOB Bounds = GatherOOB::Undefined, GatherExec = GatherExec::Scalar, class Dst, class Table,
          class Indices, class... Rest>
PTO_INST RecordEvent MGATHER(Dst& dst, Table& table, Indices& indices, Rest&... rest) {
    if constexpr (constexpr const char* what = asmvm::lacking_lookup<Dst, Table, Indices>(); what != nullptr) return asmvm::not_modelled(what);
    else return asmvm::emit("MGATHER", dst, table, indices, asmvm::option("coalesce", asmvm::word_for<asmvm::COALESCING, Mode>),
                            asmvm::option("oob", asmvm::word_for<asmvm::GATHER_BOUNDS, Bounds>), rest...);
}

template <Coalesce Mode = Coalesce::Row, ScatterAtomicOp Atomic = ScatterAtomicOp::None, ScatterOOB Bounds = ScatterOOB::Undefined,
          ScatterConflict = ScatterConflict::Last, class Table, class Src, class Indices, class... Events>
PTO_INST RecordEvent MSCATTER(Table& table, Src& src, Indices& indices, Events&... events) {
    if constexpr (constexpr const char* what = asmvm::lacking_lookup<Src, Table, Indices>(); what != nullptr) return asmvm::not_modelled(what);
    else return asmvm::emit("MSCATTER", table, src, indices, asmvm::option("coalesce", asmvm::word_for<asmvm::COALESCING, Mode>),
                            asmvm::option("atomic", asmvm::word_for<asmvm::SCATTER_ATOMICS, Atomic>),
                            asmvm::option("oob", asmvm::word_for<asmvm::SCATTER_BOUNDS, Bounds>), events...);
}

template <class Dst, class Src, class Indices, class... Tmp>
PTO_INST RecordEvent TSORT32(Dst& dst, Src& src, Indices& indices, Tmp&... tmp) { return asmvm::emit("TSORT32", dst, src, indices, tmp...); }

template <class Dst, class Src, class... Events>
PTO_INST RecordEvent TMRGSORT(Dst& dst, Src& src, uint32_t block_length, Events&... events) {
    return asmvm::emit("TMRGSORT", dst, src, block_length, events...);
}

// Only a merge that stops at an exhausted list writes its counts, and that is not modelled.
template <class Dst, class Tmp, class A, class B, bool Exhausted, class... Events>
PTO_INST RecordEvent TMRGSORT(Dst& dst, MrgSortExecutedNumList&, Tmp& tmp, A& a, B& b, Events&... events) {
    return asmvm::emit("TMRGSORT", dst, tmp, a, b, asmvm::only_if<Exhausted>(asmvm::option("exhausted", 1)), events...);
}

template <class Dst, class Tmp, class A, class B, class C, bool Exhausted, class... Events>
PTO_INST RecordEvent TMRGSORT(Dst& dst, MrgSortExecutedNumList&, Tmp& tmp, A& a, B& b, C& c, Events&... events) {
    return asmvm::emit("TMRGSORT", dst, tmp, a, b, c, asmvm::only_if<Exhausted>(asmvm::option("exhausted", 1)), events...);
}

template <class Dst, class Tmp, class A, class B, class C, class D, bool Exhausted, class... Events>
PTO_INST RecordEvent TMRGSORT(Dst& dst, MrgSortExecutedNumList&, Tmp& tmp, A& a, B& b, C& c, D& d, Events&... events) {
    return asmvm::emit("TMRGSORT", dst, tmp, a, b, c, d, asmvm::only_if<Exhausted>(asmvm::option("exhausted", 1)), events...);
}

// `rest` is the tiles of the lengths of the rows, if any, and then events.
template <class Dst, class Left, class Right, class... Rest>
PTO_INST RecordEvent TCONCAT(Dst& dst, Left& left, Right& right, Rest&... rest) { return asmvm::emit("TCONCAT", dst, left, right, rest...); }

template <class Dst, class Src, class... Events>
PTO_INST RecordEvent TINTERLEAVE(Dst& dst1, Dst& dst0, Src& src1, Src& src0, Events&... events) {
    return asmvm::emit("TINTERLEAVE", dst1, dst0, src1, src0, events...);
}

// `rest` is the second source, if any, and then events.
template <class Dst, class Src, class... Rest>
PTO_INST RecordEvent TDEINTERLEAVE(Dst& dst1, Dst& dst0, Src& src, Rest&... rest) { return asmvm::emit("TDEINTERLEAVE", dst1, dst0, src, rest...); }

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
    return asmvm::emit("THISTOGRAM", dst, src, filter, asmvm::option("byte", asmvm::word_for<asmvm::HISTOGRAM_BYTES, Byte>), events...);
}

template <uint16_t Rounds = 10, class Dst, class... Events>
PTO_INST RecordEvent TRANDOM(Dst&, TRandomKey&, TRandomCounter&, Events&...) { return asmvm::not_modelled("TRANDOM"); }

}  // namespace pto
