// Matrix products, and moves from one place on the chip to another.
#pragma once

#include <asmvm/intrinsics.h>
#include <asmvm/operands.h>
#include <asmvm/quant_modes.h>

#include <asmvm/pto/transfer.hpp>

namespace asmvm {

// A parameter of this type takes part only if the caller names the type.
template <class T>
using Named = std::enable_if_t<true, T>;

template <auto Phase>
ASMVM_INLINE auto phase() {
    using Phases = decltype(Phase);
    return only_if<Phase != Phases::Unspecified>(option("phase", Word{Phase == Phases::Final ? "final" : "partial"}));
}

template <pto::ReluPreMode Relu>
ASMVM_INLINE auto activation() {
    return only_if<Relu == pto::ReluPreMode::NormalRelu>(option("activation", Word{"relu"}));
}

template <pto::AccToVecMode Mode>
ASMVM_INLINE auto receiver() {
    using Modes = pto::AccToVecMode;
    constexpr const char* word = Mode == Modes::SingleModeVec1 ? "vector1" : Mode == Modes::DualModeSplitM ? "rows" : "cols";
    return only_if<Mode != Modes::SingleModeVec0>(option("to", Word{word}));
}

// A copy quantises by a word or by a table. Its routine leaves either in FIX's registers, where a later push finds it.
template <class By>
ASMVM_INLINE auto quantising(By& by) {
    if constexpr (pto::is_tile_data_v<By>) {
        static_assert(By::Loc == pto::TileType::Scaling, "the words to quantise by lie in a Scaling tile");
        instruction("SET_QUANT_VECTOR", by);
        return by;
    } else {
        set_quant_pre(by);
        return option("quant", static_cast<uint64_t>(by));
    }
}

template <pto::AtomicType Atomic, pto::ReluPreMode Relu, pto::STPhase Phase, class G, class T, class By, class... Events>
ASMVM_INLINE pto::RecordEvent store_quantised(G& dst, T& src, By& by, Events&... events) {
    return transfer<false>(pto::is_tile_data_v<By> ? "TSTORE_FP" : "TSTORE", src, dst, quantising(by),
                           only_if<Atomic == pto::AtomicType::AtomicAdd>(option("atomic", "add")), phase<Phase>(),
                           activation<Relu>(), events...);
}

template <pto::AtomicType Atomic, pto::ReluPreMode Relu, pto::STPhase Phase, class G, class T, class... Extra>
ASMVM_INLINE pto::RecordEvent store_accumulator(G& dst, T& src, Extra&... extra) {
    if constexpr (!pto::all_events_v<Extra...>) return store_quantised<Atomic, Relu, Phase>(dst, src, extra...);
    else return transfer<false>("TSTORE", src, dst, only_if<Atomic == pto::AtomicType::AtomicAdd>(option("atomic", "add")),
                                phase<Phase>(), activation<Relu>(), extra...);
}

// Out of UB, only the routines that copy a part of a fractal tile count floats of 4 bits one by one.
template <class Dst, class Src, class T>
ASMVM_INLINE auto moved(const T& tile) {
    if constexpr (Src::Loc == pto::TileType::Vec) return bits(tile);
    else return tile;
}

// Outside L0C, the assembly's fractals are 32 bytes wide, and these are 64.
template <class T>
constexpr bool has_wide_fractals =
    T::Loc != pto::TileType::Acc && T::isBoxedLayout && T::SFractalSize == pto::TileConfig::fractalCSize;
constexpr const char* WIDE_FRACTALS = "this move of fractals of 1,024 bytes outside L0C";

// Each column of fractals arrives as rows of 16 elements.
template <pto::AccToVecMode Mode, pto::ReluPreMode Relu, class Dst, class Src, class... Events>
ASMVM_INLINE pto::RecordEvent move_into_wide_fractals(Dst& dst, Src& src, Events&... events) {
    constexpr int width = pto::FRACTAL_NZ_ROW;
    using Rows = pto::Tile<Dst::Loc, typename Dst::DType, Dst::Numel / width, width>;
    constexpr bool by_rows = Mode == pto::AccToVecMode::DualModeSplitM, by_columns = Mode == pto::AccToVecMode::DualModeSplitN;
    constexpr int rows = Src::Rows / (1 + by_rows), step = width * (1 + by_columns);
    const long long count = (src.GetValidCol() + step - 1) / step;
    (wait_if_event(events), ...);
    for (long long n = 0; n < count; ++n) {
        const Window<Rows> part{view_as<Rows>(dst, Rows::Rows, width), n * Dst::Rows, 0, rows, width};
        if constexpr (by_columns) {
            emit("TMOV", part, window(src, 0, n * width, rows, width), activation<Relu>());
            emit("TMOV", part, window(src, 0, (count + n) * width, rows, width), activation<Relu>(),
                 option("to", Word{"vector1"}));
        } else {
            emit("TMOV", part, window(src, 0, n * width, Src::Rows, width), activation<Relu>(), receiver<Mode>());
        }
    }
    return {};
}

// TMOV with a scratch tile.
template <int GroupAxis, class Dst, class Src, class Tmp, class... Events>
ASMVM_INLINE pto::RecordEvent arrange_scales(Dst& dst, Src& src, Tmp& tmp, Events&... events) {
    return emit("TMOV_MX", dst, src, tmp, option("groups", Word{GroupAxis ? "cols" : "rows"}), events...);
}

// `rest` is the row and column of a part or the phase of a whole tile, and events.
template <pto::AccToVecMode Mode, pto::ReluPreMode Relu, class Dst, class Src, class By, class... Rest>
ASMVM_INLINE pto::RecordEvent move_quantised(const char* by_word, const char* by_table, Dst& dst, Src& src, By& by,
                                             Rest&&... rest) {
    static_assert(Mode < pto::AccToVecMode::DualModeSplitM, "a copy that feeds both vector cores cannot quantise");
    if constexpr (has_wide_fractals<Dst>) return not_modelled(WIDE_FRACTALS);
    else if constexpr (pto::is_tile_data_v<By>)
        return emit(by_table, dst, src, quantising(by), rest..., activation<Relu>(), receiver<Mode>());
    else return emit(by_word, dst, src, rest..., quantising(by), activation<Relu>(), receiver<Mode>());
}

template <pto::STPhase Phase, pto::AccToVecMode Mode, pto::ReluPreMode Relu, class Dst, class Src, class... Extra>
ASMVM_INLINE pto::RecordEvent move_tile(Dst& dst, Src& src, Extra&... extra) {
    if constexpr (pto::all_events_v<Extra...> && (has_wide_fractals<Dst> || has_wide_fractals<Src>)) {
        constexpr bool is_from_l0c = has_vector_registers && Src::Loc == pto::TileType::Acc && !Dst::isRowMajor &&
                                     Dst::SFractal == pto::SLayout::RowMajor && sizeof(typename Dst::DType) == 4;
        if constexpr (is_from_l0c && Phase == pto::STPhase::Unspecified)
            return move_into_wide_fractals<Mode, Relu>(dst, src, extra...);
        else return not_modelled(WIDE_FRACTALS);
    } else if constexpr (pto::all_events_v<Extra...>)
        return emit("TMOV", moved<Dst, Src>(dst), moved<Dst, Src>(src), phase<Phase>(), activation<Relu>(),
                    receiver<Mode>(), extra...);
    else if constexpr (Src::Loc == pto::TileType::Acc)
        return move_quantised<Mode, Relu>("TMOV", "TMOV_FP", dst, src, extra..., phase<Phase>());
    else return arrange_scales<1>(dst, src, extra...);
}

// The scalar unit copies such a part of a tile in UB.
template <class T>
constexpr bool is_one_byte = T::ValidRow == 1 && T::ValidCol == 1;

// TEXTRACT or TINSERT.
template <bool Inserts, pto::AccToVecMode Mode, pto::ReluPreMode Relu, class Dst, class Src, class... Events>
ASMVM_INLINE pto::RecordEvent move_part(Dst& dst, Src& src, uint16_t row, uint16_t col, Events&... events) {
    constexpr const char* mnemonic = Inserts ? "TINSERT" : "TEXTRACT";
    if constexpr (Mode >= pto::AccToVecMode::DualModeSplitM && !Inserts)
        return not_modelled("an extracted part that is split between the vector cores");
    else if constexpr (has_wide_fractals<Dst> || has_wide_fractals<Src>) return not_modelled(WIDE_FRACTALS);
    else if constexpr (is_fp4<typename Src::DType> &&
                       (Src::Loc == pto::TileType::Mat || (Src::isBoxedLayout && !is_one_byte<Dst> && !is_one_byte<Src>))) {
        // The offsets are in the larger tile, but an insertion never changes the layout.
        return emit(mnemonic, dst, src, row / Packing<Src>::rows, col / Packing<Src>::columns, events...);
    } else return emit(mnemonic, moved<Dst, Src>(dst), moved<Dst, Src>(src), row, col, activation<Relu>(),
                     receiver<Mode>(), events...);
}

// SetKAligned rounds the depth of a product of floats up to 16, where it would be rounded up to 8.
template <class Left, class Right>
ASMVM_INLINE void check_depth([[maybe_unused]] Left& a, [[maybe_unused]] Right& b) {
#ifdef PTO_NPU_ARCH_A2A3
    if constexpr (std::is_same_v<typename Left::DType, float>) {
        if ((a.GetKAligned() || b.GetKAligned()) && (a.GetValidCol() - 1) % 16 < 8)
            asmvm_not_modelled("SetKAligned at this depth");
    }
#endif
}

}  // namespace asmvm

namespace pto {

// An instruction with and without the phase of its unit flag.
#define ASMVM_LIST(...) __VA_ARGS__
#define ASMVM_PRODUCT(NAME, types, parameters, ...)                                                    \
    template <AccPhase Phase, ASMVM_LIST types, class... Events, asmvm::if_events<Events...> = 0>      \
    PTO_INST RecordEvent NAME(ASMVM_LIST parameters, Events&... events) {                              \
        asmvm::check_depth(a, b);                                                                      \
        return asmvm::emit(#NAME, __VA_ARGS__, asmvm::phase<Phase>(), events...);                      \
    }                                                                                                  \
    template <ASMVM_LIST types, class... Events, asmvm::if_events<Events...> = 0>                      \
    PTO_INST RecordEvent NAME(ASMVM_LIST parameters, Events&... events) {                              \
        return NAME<AccPhase::Unspecified>(__VA_ARGS__, events...);                                    \
    }
#define ASMVM_PRODUCTS(NAME)                                                                           \
    ASMVM_PRODUCT(NAME, (class C, class A, class B), (C& c, A& a, B& b), c, a, b)                      \
    ASMVM_PRODUCT(NAME##_ACC, (class C, class A, class B), (C& c, C& start, A& a, B& b), c, start, a, b) \
    ASMVM_PRODUCT(NAME##_BIAS, (class C, class A, class B, class Bias), (C& c, A& a, B& b, Bias& bias), c, a, b, bias)
ASMVM_PRODUCTS(TMATMUL)
ASMVM_PRODUCTS(TGEMV)
ASMVM_PRODUCT(TMATMUL_ACC, (class C, class A, class B), (C& c, A& a, B& b), c, a, b)
#undef ASMVM_PRODUCTS
#undef ASMVM_PRODUCT
#undef ASMVM_LIST

template <class Dst, class Src, ReluPreMode Relu = ReluPreMode::NoRelu, class... Extra>
PTO_INST RecordEvent TMOV(Dst& dst, Src& src, Extra&&... extra) {
    return asmvm::move_tile<STPhase::Unspecified, AccToVecMode::SingleModeVec0, Relu>(dst, src, extra...);
}
template <class Dst, class Src, AccToVecMode Mode, ReluPreMode Relu = ReluPreMode::NoRelu, class... Extra>
PTO_INST RecordEvent TMOV(Dst& dst, Src& src, Extra&&... extra) {
    return asmvm::move_tile<STPhase::Unspecified, Mode, Relu>(dst, src, extra...);
}
template <STPhase Phase, class Dst, class Src, ReluPreMode Relu = ReluPreMode::NoRelu, class... Extra>
PTO_INST RecordEvent TMOV(Dst& dst, Src& src, Extra&&... extra) {
    return asmvm::move_tile<Phase, AccToVecMode::SingleModeVec0, Relu>(dst, src, extra...);
}
template <STPhase Phase, class Dst, class Src, AccToVecMode Mode, ReluPreMode Relu = ReluPreMode::NoRelu, class... Extra>
PTO_INST RecordEvent TMOV(Dst& dst, Src& src, Extra&&... extra) {
    return asmvm::move_tile<Phase, Mode, Relu>(dst, src, extra...);
}

// With a table to quantise by, or a scratch tile.
template <class Dst, class Src, class Third, AccToVecMode Mode = AccToVecMode::SingleModeVec0,
          ReluPreMode Relu = ReluPreMode::NoRelu, class... Events>
PTO_INST RecordEvent TMOV(Dst& dst, Src& src, asmvm::Named<Third>& third, Events&... events) {
    return asmvm::move_tile<STPhase::Unspecified, Mode, Relu>(dst, src, third, events...);
}
template <STPhase Phase, class Dst, class Src, class Table, AccToVecMode Mode, ReluPreMode Relu = ReluPreMode::NoRelu,
          class... Events>
PTO_INST RecordEvent TMOV(Dst& dst, Src& src, asmvm::Named<Table>& fp, Events&... events) {
    return asmvm::move_tile<Phase, Mode, Relu>(dst, src, fp, events...);
}
template <int GroupAxis, class... Operands>
PTO_INST RecordEvent TMOV(Operands&... operands) { return asmvm::arrange_scales<GroupAxis>(operands...); }

#define ASMVM_MOVE_PART(NAME, inserts)                                                                                    \
    template <class Dst, class Src, ReluPreMode Relu = ReluPreMode::NoRelu, class... Events, asmvm::if_events<Events...> = 0> \
    PTO_INST RecordEvent NAME(Dst& dst, Src& src, uint16_t row = 0, uint16_t col = 0, Events&... events) {                \
        return asmvm::move_part<inserts, AccToVecMode::SingleModeVec0, Relu>(dst, src, row, col, events...);              \
    }                                                                                                                     \
    template <class Dst, class Src, AccToVecMode Mode, ReluPreMode Relu = ReluPreMode::NoRelu, class... Events,           \
              asmvm::if_events<Events...> = 0>                                                                            \
    PTO_INST RecordEvent NAME(Dst& dst, Src& src, uint16_t row, uint16_t col, Events&... events) {                        \
        return asmvm::move_part<inserts, Mode, Relu>(dst, src, row, col, events...);                                      \
    }                                                                                                                     \
    template <class Dst, class Src, AccToVecMode Mode, ReluPreMode Relu = ReluPreMode::NoRelu, class... Events>           \
    PTO_INST RecordEvent NAME(Dst& dst, Src& src, uint64_t word, uint16_t row, uint16_t col, Events&... events) {         \
        return asmvm::move_quantised<Mode, Relu>(#NAME, #NAME "_FP", dst, src, word, row, col, events...);                \
    }                                                                                                                     \
    template <class Dst, class Src, ReluPreMode Relu = ReluPreMode::NoRelu, class... Events>                              \
    PTO_INST RecordEvent NAME(Dst& dst, Src& src, uint64_t word, uint16_t row, uint16_t col, Events&... events) {         \
        return NAME<Dst, Src, AccToVecMode::SingleModeVec0, Relu>(dst, src, word, row, col, events...);                   \
    }                                                                                                                     \
    template <class Dst, class Src, class Table, AccToVecMode Mode, ReluPreMode Relu = ReluPreMode::NoRelu,               \
              class... Events>                                                                                            \
    PTO_INST RecordEvent NAME(Dst& dst, Src& src, Table& fp, uint16_t row, uint16_t col, Events&... events) {             \
        return asmvm::move_quantised<Mode, Relu>(#NAME, #NAME "_FP", dst, src, fp, row, col, events...);                  \
    }                                                                                                                     \
    template <class Dst, class Src, class Table, ReluPreMode Relu = ReluPreMode::NoRelu, class... Events>                 \
    PTO_INST RecordEvent NAME##_FP(Dst& dst, Src& src, Table& fp, uint16_t row, uint16_t col, Events&... events) {        \
        return NAME<Dst, Src, Table, AccToVecMode::SingleModeVec0, Relu>(dst, src, fp, row, col, events...);              \
    }
ASMVM_MOVE_PART(TEXTRACT, false)
ASMVM_MOVE_PART(TINSERT, true)
#undef ASMVM_MOVE_PART

template <class Dst, class Src, class Table, ReluPreMode Relu = ReluPreMode::NoRelu, class... Events>
PTO_INST RecordEvent TMOV_FP(Dst& dst, Src& src, Table& fp, Events&... events) {
    return asmvm::move_tile<STPhase::Unspecified, AccToVecMode::SingleModeVec0, Relu>(dst, src, fp, events...);
}
template <STPhase Phase, class Dst, class Src, class Table, ReluPreMode Relu = ReluPreMode::NoRelu, class... Events>
PTO_INST RecordEvent TMOV_FP(Dst& dst, Src& src, Table& fp, Events&... events) {
    return asmvm::move_tile<Phase, AccToVecMode::SingleModeVec0, Relu>(dst, src, fp, events...);
}

template <class T, class G, class Table, AtomicType Atomic = AtomicType::AtomicNone, ReluPreMode Relu = ReluPreMode::NoRelu,
          class... Events>
PTO_INST RecordEvent TSTORE_FP(G& dst, T& src, Table& fp, Events&... events) {
    return asmvm::store_quantised<Atomic, Relu, STPhase::Unspecified>(dst, src, fp, events...);
}

template <class Result, class... Events>
PTO_INST RecordEvent SET_QUANT_SCALAR(float scale, Events&... events) {
    return asmvm::emit("SET_QUANT_SCALAR", scale, asmvm::option("signed", std::is_same_v<Result, int8_t>), events...);
}

template <class Table, class... Events>
PTO_INST RecordEvent SET_QUANT_VECTOR(Table& fp, Events&... events) {
    (asmvm::wait_if_event(events), ...);
    asmvm::quantising(fp);
    return {};
}

// A ZN tile has the bytes of its transpose in NZ, and the library inserts an NZ tile into that.
template <class Dst, class Src, ReluPreMode Relu = ReluPreMode::NoRelu, class... Events, asmvm::if_events<Events...> = 0>
    requires(Dst::Loc == TileType::Mat && Dst::isRowMajor && Dst::SFractal == SLayout::ColMajor &&
             Src::Loc == TileType::Vec && !Src::isRowMajor && Src::SFractal == SLayout::RowMajor)
PTO_INST RecordEvent TINSERT(Dst& dst, Src& src, uint16_t row = 0, uint16_t col = 0, Events&... events) {
    Tile<TileType::Mat, typename Dst::DType, Dst::Cols, Dst::Rows, BLayout::ColMajor, Dst::Cols, Dst::Rows,
         SLayout::RowMajor> turned;
    turned.identity = dst.identity, turned.address = dst.address;
    return TINSERT(turned, src, row, col, events...);
}

template <class First, class Second, class Src, asmvm::if_tiles<Src> = 0, class... Events>
PTO_INST RecordEvent TEXTRACT(First& first, Second& second, Src& src, uint16_t row0 = 0, uint16_t col0 = 0, uint16_t row1 = 0,
                              uint16_t col1 = 0, Events&... events) {
    // Of floats of 4 bits, the routine takes the source's pitch for bytes, but counts the parts one by one.
    constexpr int step0 = asmvm::is_one_byte<First> ? 1 : asmvm::Packing<First>::columns;
    constexpr int step1 = asmvm::is_one_byte<Second> ? 1 : asmvm::Packing<Second>::columns;
    return asmvm::emit("TEXTRACT", first, second, asmvm::bits(src), row0, col0 / step0, row1, col1 / step1, events...);
}

// In two or four bursts, which makes no difference but that the rows are always whole fractals.
template <TInsertMode Mode, class Dst, class Src, class... Events>
PTO_INST RecordEvent TINSERT(Dst& dst, Src& src, uint16_t row = 0, uint16_t col = 0, Events&... events) {
    const long long rows = (src.GetValidRow() + FRACTAL_NZ_ROW - 1) / FRACTAL_NZ_ROW * FRACTAL_NZ_ROW;
    return asmvm::emit("TINSERT", dst, asmvm::with_valid(src, rows, src.GetValidCol()), row,
                       col / asmvm::Packing<Src>::columns, events...);
}

// The routine behind TMOV from rows to fractals, which takes the tiles' data.
template <class T, class Dst, class Src>
PTO_INST void TMovToVecNd2Nz(T* dst, T* src, uint32_t rows, uint32_t columns, uint32_t src_rows, unsigned = 0) {
    using namespace asmvm;
    emit("TMOV", TileView<InBytes<Dst>>{asmvm_new_tile(), reinterpret_cast<long long>(dst), rows, columns},
         TileView<InBytes<Src>>{asmvm_new_tile(), reinterpret_cast<long long>(src), src_rows, columns});
}

}  // namespace pto
