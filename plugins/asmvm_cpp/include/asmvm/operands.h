// The tile library's operands: a Tile, a GlobalTensor, or what a function below returns.
//
//     return asmvm::emit("TCMP", dst, a, b, asmvm::Word{"lt"}, asmvm::option("phase", "final"), events...);
//
// `emit` is `instruction`, after waiting for the events among the operands.
#pragma once

#include <asmvm/instruction.h>
#include <pto/common/event.hpp>
#include <pto/common/pto_tile.hpp>

namespace asmvm {

template <class... Events>
using if_events = std::enable_if_t<pto::all_events_v<Events...>, int>;
template <class... Tiles>
using if_tiles = std::enable_if_t<(pto::is_tile_data_v<Tiles> && ...), int>;

// Every declaration of a tile, by layout, pad, compact mode and whether the valid shape is dynamic.
#define ASMVM_VALID(text) {text ", static", text ", dynamic_rows", text ", dynamic"}
#define ASMVM_COMPACT(text)                                                                         \
    {ASMVM_VALID(text), ASMVM_VALID(text ", compact"), ASMVM_VALID(text ", compact=row_plus_one"), \
     ASMVM_VALID(text ", compact=row_aligned_padding")}
#define ASMVM_PAD(text) \
    {ASMVM_COMPACT(text), ASMVM_COMPACT(text ", pad=zero"), \
     ASMVM_COMPACT(text ", pad=max"), ASMVM_COMPACT(text ", pad=min")}
constexpr const char* TILE_OPTIONS[2][3][4][4][3] = {
    {ASMVM_PAD("layout=row"), ASMVM_PAD("layout=zz"), ASMVM_PAD("layout=zn")},
    {ASMVM_PAD("layout=col"), ASMVM_PAD("layout=nz"), ASMVM_PAD("layout=nn")}};
#undef ASMVM_PAD
#undef ASMVM_COMPACT
#undef ASMVM_VALID

template <class T>
inline constexpr const char* tile_options =
    TILE_OPTIONS[int(T::BFractal)][int(T::SFractal)]
                [pto::isCustomPadValue(pto::PadValue(T::PadVal)) ? 0 : int(T::PadVal)]
                [int(T::Compact)][T::ValidCol == pto::DYNAMIC ? 2 : T::ValidRow == pto::DYNAMIC];

// The bytes of a tile, declared as the Tile type `As`, with a valid shape of its own.
template <class As>
struct TileView {
    long long identity, address, rows, columns;
};

template <class As>
struct Window {
    TileView<As> tile;
    long long row, column, rows, columns;
};

template <class Element>
struct TensorView {
    const volatile void* start;
    Five shape, strides;
};

template <class As, class T>
ASMVM_INLINE TileView<As> view_as(const T& tile, long long rows, long long columns) {
    return {tile.identity, tile.address, rows, columns};
}

// The tile with another valid shape.
template <class T>
ASMVM_INLINE TileView<T> with_valid(const T& tile, long long rows, long long columns) {
    return view_as<T>(tile, rows, columns);
}

template <class T>
ASMVM_INLINE TileView<T> view(const T& tile) { return view_as<T>(tile, tile.GetValidRow(), tile.GetValidCol()); }

// The assembly counts floats of 4 bits in pairs, along the axis on which neighbours share a byte. Most routines count
// them one by one; those that take a tile's extents for bytes are given the tile as this.
template <class T>
struct InBytes : T {};

template <class T>
ASMVM_INLINE auto bits(const T& tile) {
    if constexpr (!pto::is_tile_data_v<T>) return tile;
    else if constexpr (is_fp4<typename T::DType>) return view_as<InBytes<T>>(tile, tile.GetValidRow(), tile.GetValidCol());
    else return view(tile);
}

// How many of the tile's rows, and of its columns, make one of the assembly's.
template <class T>
struct Packing {
    static constexpr bool is_by_columns = T::isBoxedLayout ? T::isInnerColMajor : !T::isRowMajor;
    static constexpr int both = is_fp4<typename T::DType> ? 2 : 1;
    static constexpr int rows = is_by_columns ? both : 1, columns = both / rows;
};
template <class T>
struct Packing<InBytes<T>> {
    static constexpr int rows = 1, columns = 1;
};

template <int Count>
ASMVM_INLINE constexpr long long packed(long long extent) { return Count == 1 ? extent : (extent + 1) >> 1; }

template <class T>
ASMVM_INLINE void require_whole_pairs(const T& tile) {
    if constexpr (is_fp4<typename T::DType>) {
        if (tile.GetValidCol() % 2) asmvm_not_modelled("an odd depth of floats of 4 bits");
    }
}

// Whatever its bytes are called, a tile with fractals of 32 bytes holds MX scales.
template <class T>
inline constexpr bool holds_scales =
    T::isBoxedLayout && T::SFractalSize == pto::TileConfig::fractalMxSize && sizeof(typename T::DType) == 1;

// `tile[row : row + rows, column : column + columns]`.
template <class T>
ASMVM_INLINE Window<T> window(const T& tile, long long row, long long column, long long rows, long long columns) {
    return {view(tile), row, column, rows, columns};
}

// A matrix in global memory.
template <class Element>
ASMVM_INLINE TensorView<std::remove_cv_t<Element>> matrix(Element* start, long long rows, long long columns,
                                                          long long row_stride, long long column_stride = 1) {
    return {start, {1, 1, 1, rows, columns}, {0, 0, 0, row_stride, column_stride}};
}

// The five dimensions of a GlobalTensor as they stand, whatever its layout.
template <class Element, class G>
ASMVM_INLINE TensorView<Element> tensor_as(const G& tensor) {
    const int64_t *n = tensor.shape_.shape, *s = tensor.stride_.stride;
    return {tensor.data(), {n[0], n[1], n[2], n[3], n[4]}, {s[0], s[1], s[2], s[3], s[4]}};
}

template <class T> inline constexpr const char* lacking_element = element_name<T> ? nullptr : "this element type";

// Why an operand of this type cannot be given, or null.
template <class T>
constexpr const char* lacking() {
    if constexpr (pto::is_conv_tile_v<T>) return "ConvTile";
    else if constexpr (pto::is_global_data_v<T>) return lacking_element<typename T::DType>;
    else if (!SPACES[int(T::Loc)]) return "this kind of tile";
    else if (T::isBoxedLayout && T::SFractalSize == pto::TileConfig::fractalMxSize && !holds_scales<T>)
        return "fractals of 32 bytes of this type";
    else return lacking_element<typename T::DType>;
}
template <class T>
inline constexpr bool is_pto_operand = pto::is_conv_tile_v<T> || pto::is_global_data_v<T> || pto::is_tile_data_v<T>;
template <class T> inline constexpr const char* lack<T, std::enable_if_t<is_pto_operand<T>>> = lacking<T>();
template <class T> inline constexpr const char* lack<TileView<T>> = lack<T>;
template <class T> inline constexpr const char* lack<Window<T>> = lack<T>;
template <class T> inline constexpr const char* lack<TensorView<T>> = lacking_element<T>;
template <class T> inline constexpr const char* lack<InBytes<T>> = lack<T>;

template <class T>
ASMVM_INLINE void put(const TileView<T>& tile) {
    constexpr const char *space = SPACES[int(T::Loc)], *options = tile_options<T>;
    constexpr const char* type = holds_scales<T> ? "f8e8m0" : element_name<typename T::DType>;
    constexpr int down = Packing<T>::rows, across = Packing<T>::columns;
    asmvm_tile(tile.identity, space, type, packed<down>(T::Rows), packed<across>(T::Cols), options, tile.address,
               packed<down>(tile.rows), packed<across>(tile.columns));
}

template <class T>
ASMVM_INLINE void put(const Window<T>& part) {
    put(part.tile);
    asmvm_window(part.row, part.column, part.rows, part.columns);
}

template <class Element>
ASMVM_INLINE void put(const TensorView<Element>& tensor) {
    const int64_t *n = tensor.shape.at, *s = tensor.strides.at;
    asmvm_tensor(tensor.start, element_name<Element>, n[0], n[1], n[2], n[3], n[4], s[0], s[1], s[2], s[3], s[4]);
}

template <class T>
struct Writer<T, std::enable_if_t<pto::is_tile_data_v<T> || pto::is_global_data_v<T> || pto::all_events_v<T>>> {
    static ASMVM_INLINE void write(const T& operand) {
        if constexpr (pto::is_tile_data_v<T>) put(view(operand));
        else if constexpr (pto::is_global_data_v<T>) put(tensor_as<typename T::DType>(operand));
    }
};

template <class T>
ASMVM_INLINE void wait_if_event(T& operand) {
    if constexpr (pto::all_events_v<T>) operand.Wait();
}

template <class... Operands>
ASMVM_INLINE pto::RecordEvent emit(const char* mnemonic, Operands&&... operands) {
    (wait_if_event(operands), ...);
    instruction(mnemonic, operands...);
    return {};
}

ASMVM_INLINE pto::RecordEvent not_modelled(const char* what) {
    asmvm_not_modelled(what);
    return {};
}

}  // namespace asmvm
