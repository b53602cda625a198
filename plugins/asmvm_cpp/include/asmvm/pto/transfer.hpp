// Loads, stores from UB and L1, and padding.
#pragma once

#include <asmvm/operands.h>

namespace asmvm {

// What an option, an event or a table to quantise by becomes in a store of the sums from one column on.
template <class Operand>
ASMVM_INLINE auto from_column(const Operand& operand, long long column) {
    if constexpr (pto::is_tile_data_v<Operand>) return window(operand, 0, column, 1, Operand::Cols - column);
    else return only_if<!pto::all_events_v<Operand>>(operand);
}

// For a routine that does nothing on this kind of core.
template <class... Events>
ASMVM_INLINE pto::RecordEvent skip(Events&... events) {
    (wait_if_event(events), ...);
    return {};
}

template <bool IsLoad, class T, class G, class... Rest>
ASMVM_INLINE pto::RecordEvent emit_transfer(const char* mnemonic, const T& tile, const G& tensor, Rest&... rest) {
    if constexpr (IsLoad) return emit(mnemonic, tile, tensor, rest...);
    else return emit(mnemonic, tensor, tile, rest...);
}

// Stores each `Width` columns of an Acc tile as a plane of `height` rows.
template <int Width, class T, class Element, class... Rest>
ASMVM_INLINE pto::RecordEvent store_planes(const char* mnemonic, T& tile, Element* start, int64_t height, Rest&... rest) {
    static_assert(Width > 0, "the last extent of a tensor in fractals is static");
    const int64_t rows = tile.GetValidRow();
    (wait_if_event(rest), ...);
    for (int64_t column = 0; column < tile.GetValidCol(); column += Width) {
        emit(mnemonic, matrix(start + column * height, rows, Width, Width), window(tile, 0, column, rows, Width),
             from_column(rest, column)..., only_if<Width == 8>(option("split", Word{"channels"})));
    }
    return {};
}

// Whether the library has a routine between these two layouts.
template <bool IsLoad, class T, class G>
constexpr bool has_route() {
    using Form = pto::TileLayoutCustom;
    constexpr Form form = pto::GetTileLayoutCustom<T>();
    constexpr bool is_nd = G::layout == pto::Layout::ND, is_dn = G::layout == pto::Layout::DN;
    if (T::Loc == pto::TileType::Acc) return !is_dn;
    if (!IsLoad && (T::Rows == 1 || T::Cols == 1)) return true;
    if (IsLoad && T::Loc == pto::TileType::Mat && (form == Form::NZ || (form == Form::ZN && is_dn))) return true;
    return form == (is_nd ? Form::ND : is_dn ? Form::DN : Form::NZ);
}

constexpr const char* mx_arrangement(pto::Layout layout) {
    switch (layout) {
        case pto::Layout::MX_A_ZZ: return "a_zz";
        case pto::Layout::MX_A_ND: return "a_nd";
        case pto::Layout::MX_A_DN: return "a_dn";
        case pto::Layout::MX_B_NN: return "b_nn";
        case pto::Layout::MX_B_ND: return "b_nd";
        case pto::Layout::MX_B_DN: return "b_dn";
        default: return nullptr;
    }
}

// A window whose extents and strides count floats of 4 bits, in pairs along dimension `Along`.
template <int Along, class Element>
ASMVM_INLINE TensorView<Element> in_pairs(TensorView<Element> view) {
    if constexpr (is_fp4<Element>) {
        int64_t *n = view.shape.at, *s = view.strides.at;
        n[Along] = packed<2>(n[Along]);
        s[0] >>= 1, s[1] = packed<2>(s[1]), s[2] = packed<2>(s[2]), s[7 - Along] = packed<2>(s[7 - Along]);
    }
    return view;
}

// The bytes of a tile as `Count` rows, one for each of its columns or columns of fractals.
template <class T, int Count>
using Lines = pto::Tile<T::Loc, typename T::DType, Count, T::Numel / Count, pto::BLayout::RowMajor,
                        pto::DYNAMIC, pto::DYNAMIC, pto::SLayout::NoneBox, pto::TileConfig::fractalABSize, T::PadVal>;

// Moves between a tile and a GlobalTensor. `rest` is the instruction's options, and events.
// The library never reads the stride within a row of an ND tensor, a column of a DN one or a column of fractals of an
// NZ one.
template <bool IsLoad, class T, class G, class... Rest>
ASMVM_INLINE pto::RecordEvent transfer(const char* mnemonic, T& tile, G& tensor, Rest&&... rest) {
    using pto::Layout;
    using View = TensorView<typename G::DType>;
    constexpr bool is_nd = G::layout == Layout::ND, is_dn = G::layout == Layout::DN;
    if constexpr (pto::is_conv_tile_v<T>) {
        return not_modelled("a store from a ConvTile");
    } else if constexpr (T::Loc == pto::TileType::Acc && (G::layout == Layout::NC1HWC0 || G::layout == Layout::NDC1HWC0)) {
        constexpr bool has_depth = G::layout == Layout::NDC1HWC0;
        constexpr int block = std::is_same_v<typename G::DType, int32_t> ? 16 : 32 / sizeof(typename G::DType);
        const int64_t *n = tensor.shape_.shape, *s = tensor.stride_.stride;
        // The routine counts a plane of pixels for each image.
        return store_planes<has_depth ? block : G::staticShape[4]>(mnemonic, tile, tensor.data(),
                                                                   n[0] * s[1 + has_depth] / s[3 + has_depth], rest...);
    } else if constexpr (IsLoad && mx_arrangement(G::layout) != nullptr) {
        static_assert(T::Loc == pto::TileType::Mat && holds_scales<T>, "MX scales go to a Mat tile with fractals of 32 bytes");
        if constexpr (T::Rows == 1) return emit(mnemonic, tile, matrix(tensor.data(), 1, tile.GetValidCol(), T::Cols), rest...);
        else return emit("TLOAD_MX", tile, tensor, Word{mx_arrangement(G::layout)}, rest...);
    } else if constexpr (IsLoad && is_nd && holds_scales<T> && T::Rows == 1) {
        return emit(mnemonic, tile, matrix(tensor.data(), 1, tile.GetValidCol(), T::Cols), rest...);
    } else if constexpr (!is_nd && !is_dn && G::layout != Layout::NZ) {
        return not_modelled("a GlobalTensor in a layout other than ND, DN and NZ");
    } else if constexpr (constexpr const char* what = lack<decltype(bits(tile))>; what != nullptr) {
        return not_modelled(what);
    } else if constexpr (T::Loc != pto::TileType::Acc && T::isBoxedLayout &&
                         T::SFractalSize != pto::TileConfig::fractalABSize) {
        return not_modelled("a transfer of fractals of 1,024 bytes outside L0C");
    } else if constexpr (IsLoad && pto::isCustomPadValue(pto::PadValue(T::PadVal))) {
        return not_modelled("padding with a custom value");
    } else {
        static_assert(has_route<IsLoad, T, G>(),
                      "no routine moves between these layouts: a RowMajor tile goes with Layout::ND, "
                      "a ColMajor one with Layout::DN, and a fractal one with Layout::NZ");
        const int64_t *n = tensor.shape_.shape, *s = tensor.stride_.stride;
        const auto* start = tensor.data();
        const int64_t rows = tile.GetValidRow(), columns = tile.GetValidCol();
        constexpr bool is_matrix = G::staticShape[0] == 1 && G::staticShape[1] == 1 && G::staticShape[2] == 1;
        if constexpr (G::layout == Layout::NZ && T::Loc == pto::TileType::Acc) {
            // FIX writes the columns of fractals one after another, whatever the strides.
            return store_planes<G::staticShape[4]>(mnemonic, tile, start, n[2] * n[3], rest...);
        } else if constexpr (G::layout == Layout::NZ && T::isBoxedLayout) {
            constexpr int width = T::InnerCols * Packing<T>::columns;
            static_assert(G::staticShape[3] == pto::FRACTAL_NZ_ROW && G::staticShape[4] == width,
                          "the last two extents of a tensor in Layout::NZ are a fractal: 16 rows of 32 bytes");
            const int64_t height = IsLoad && (T::Loc == pto::TileType::Vec || has_vector_registers) ? rows
                    : n[2] * n[3];
            return emit_transfer<IsLoad>(mnemonic, view_as<Lines<T, T::Cols / width>>(tile, n[0] * n[1], rows * width),
                                         in_pairs<4>(View{start, {1, 1, n[0], n[1], height * width}, {0, 0, s[0], s[1], 1}}),
                                         rest...);
        } else if constexpr (!T::isBoxedLayout && !T::isRowMajor && !is_matrix && is_dn) {
            return emit_transfer<IsLoad>(mnemonic, view_as<Lines<T, T::Cols>>(tile, columns, rows),
                                         in_pairs<4>(View{start, {n[0], n[1], n[2], n[4], n[3]}, {s[0], s[1], s[2], s[4], 1}}),
                                         rest...);
        } else {
            // A single line in the other layout keeps its strides, so that a gap between its elements is reported.
            const bool is_labelled = T::isBoxedLayout || T::isRowMajor == is_nd;
            const int64_t down = is_labelled && is_dn ? 1 : s[3], across = is_labelled && is_nd ? 1 : s[4];
            return emit_transfer<IsLoad>(mnemonic, tile,
                    in_pairs<is_dn ? 3 : 4>(View{start, {n[0], n[1], n[2], n[3], n[4]}, {s[0], s[1], s[2], down, across}}),
                    rest...);
        }
    }
}

// Every form of TSTORE from an Acc tile; cube.hpp defines it. `extra` is events, after a scalar to quantise by, if any.
template <pto::AtomicType Atomic, pto::ReluPreMode Relu, pto::STPhase Phase, class G, class T, class... Extra>
ASMVM_INLINE pto::RecordEvent store_accumulator(G& dst, T& src, Extra&... extra);

template <pto::AtomicType Atomic, pto::ReluPreMode Relu, pto::STPhase Phase, class G, class T, class... Extra>
ASMVM_INLINE pto::RecordEvent store(G& dst, T& src, Extra&... extra) {
    if constexpr (T::Loc == pto::TileType::Acc) {
        return store_accumulator<Atomic, Relu, Phase>(dst, src, extra...);
    } else {
        static_assert(Relu == pto::ReluPreMode::NoRelu && pto::all_events_v<Extra...>,
                "only an Acc tile is rectified or quantised as it is stored");
        return transfer<false>("TSTORE", src, dst,
                               only_if<Atomic == pto::AtomicType::AtomicAdd>(option("atomic", "add")), extra...);
    }
}

}  // namespace asmvm

namespace pto {

template <class T, class G, class... Events>
PTO_INST RecordEvent TLOAD(T& dst, G& src, Events&... events) {
    // With vector registers, the routine for L1 is empty in a build for vector cores.
    if constexpr (T::Loc == TileType::Mat && asmvm::has_vector_registers && !asmvm::ON_CUBE) return asmvm::skip(events...);
    else return asmvm::transfer<true>("TLOAD", dst, src, events...);
}

template <class T, class G, AtomicType Atomic = AtomicType::AtomicNone, ReluPreMode Relu = ReluPreMode::NoRelu,
          class... Extra>
PTO_INST RecordEvent TSTORE(G& dst, T& src, Extra&&... extra) {
    return asmvm::store<Atomic, Relu, STPhase::Unspecified>(dst, src, extra...);
}

template <STPhase Phase, class T, class G, AtomicType Atomic = AtomicType::AtomicNone,
          ReluPreMode Relu = ReluPreMode::NoRelu, class... Extra>
PTO_INST RecordEvent TSTORE(G& dst, T& src, Extra&&... extra) {
    return asmvm::store<Atomic, Relu, Phase>(dst, src, extra...);
}

template <class T, class G, AtomicType Atomic = AtomicType::AtomicNone>
PTO_INST void TSTORE_IMPL(G& dst, T& src) { TSTORE<T, G, Atomic>(dst, src); }

template <class T, class G>
PTO_INST RecordEvent TPREFETCH(T& dst, G& src) { return asmvm::emit("TPREFETCH", dst, src); }

template <PrintFormat = PrintFormat::Width8_Precision4, class T, class... Scratch>
PTO_INST void TPRINT(T& src, Scratch&...) { asmvm::emit("TPRINT", src); }

template <class T, PadValue = PadValue::Zero, std::enable_if_t<T::Loc == TileType::Mat, int> = 0, class... Events>
PTO_INST RecordEvent TFILLPAD(T& dst, T& src, Events&... events) {
    if constexpr (asmvm::ON_CUBE) return asmvm::emit("TFILLPAD", dst, src, events...);
    else return asmvm::skip(events...);
}

template <TFillPadMode Mode = TFillPadMode::Normal, class Dst, class Src,
          std::enable_if_t<Dst::Loc == TileType::Vec, int> = 0, class... Events>
PTO_INST RecordEvent TFILLPAD(Dst& dst, Src& src, Events&... events) {
    constexpr const char* mnemonic = Mode == TFillPadMode::Normal ? "TFILLPAD"
            : Mode == TFillPadMode::InPlace ? "TFILLPAD_INPLACE" : "TFILLPAD_EXPAND";
    if constexpr (isCustomPadValue(PadValue(Dst::PadVal))) return asmvm::not_modelled("padding with a custom value");
    else return asmvm::emit(mnemonic, asmvm::bits(dst), asmvm::bits(src), events...);
}

template <class Dst, class Src, class... Events>
PTO_INST RecordEvent TFILLPAD_INPLACE(Dst& dst, Src& src, Events&... events) {
    return TFILLPAD<TFillPadMode::InPlace>(dst, src, events...);
}

template <class Dst, class Src, class... Events>
PTO_INST RecordEvent TFILLPAD_EXPAND(Dst& dst, Src& src, Events&... events) {
    return TFILLPAD<TFillPadMode::Expand>(dst, src, events...);
}

}  // namespace pto
