// Turns C++ values into the row of calls that is one instruction:
//
//     return asmvm::emit("TCMP", dst, a, b, asmvm::Word{"lt"}, asmvm::option("phase", "final"), events...);
//
// An operand is a Tile, a GlobalTensor, a number, a string or Word, or what a function below returns. Events
// among the operands are waited for first. A type or memory that asmvm lacks makes the row `not-modelled`.
#pragma once

#include <pto/common/event.hpp>
#include <pto/common/pto_tile.hpp>

namespace asmvm {

#ifdef PTO_NPU_ARCH_A2A3
constexpr bool has_vector_registers = false;
#else
constexpr bool has_vector_registers = true;
#endif

#ifdef __DAV_CUBE__
constexpr bool ON_CUBE = true;
#else
constexpr bool ON_CUBE = false;
#endif
#ifdef __DAV_VEC__
constexpr bool ON_VECTOR = true;
#else
constexpr bool ON_VECTOR = false;
#endif

template <class... Events>
using if_events = std::enable_if_t<pto::all_events_v<Events...>, int>;
template <class... Tiles>
using if_tiles = std::enable_if_t<(pto::is_tile_data_v<Tiles> && ...), int>;

// The assembly's name for a type, or null.
template <class T>
inline constexpr const char* type_name = nullptr;
template <class T>
inline constexpr const char* type_name<const T> = type_name<T>;
template <class T>
inline constexpr const char* type_name<volatile T> = type_name<T>;
#define ASMVM_TYPE(T, name) template <> inline constexpr const char* type_name<T> = name;
ASMVM_TYPE(half, "f16") ASMVM_TYPE(bfloat16_t, "bf16") ASMVM_TYPE(float, "f32")
ASMVM_TYPE(float8_e4m3_t, "f8e4m3") ASMVM_TYPE(float8_e5m2_t, "f8e5m2")
ASMVM_TYPE(signed char, "i8") ASMVM_TYPE(short, "i16") ASMVM_TYPE(int, "i32")
ASMVM_TYPE(long, "i64") ASMVM_TYPE(long long, "i64")
ASMVM_TYPE(unsigned char, "u8") ASMVM_TYPE(unsigned short, "u16") ASMVM_TYPE(unsigned, "u32")
ASMVM_TYPE(unsigned long, "u64") ASMVM_TYPE(unsigned long long, "u64") ASMVM_TYPE(bool, "u8")
#undef ASMVM_TYPE

// Every declaration of a tile, by layout, pad, compact mode and whether the valid shape is dynamic.
#define ASMVM_VALID(text) {text ", static", text ", dynamic"}
#define ASMVM_COMPACT(text)                                                                         \
    {ASMVM_VALID(text), ASMVM_VALID(text ", compact"), ASMVM_VALID(text ", compact=row_plus_one"), \
     ASMVM_VALID(text ", compact=row_aligned_padding")}
#define ASMVM_PAD(text) \
    {ASMVM_COMPACT(text), ASMVM_COMPACT(text ", pad=zero"), \
     ASMVM_COMPACT(text ", pad=max"), ASMVM_COMPACT(text ", pad=min")}
constexpr const char* TILE_OPTIONS[2][3][4][4][2] = {
    {ASMVM_PAD("layout=row"), ASMVM_PAD("layout=zz"), ASMVM_PAD("layout=zn")},
    {ASMVM_PAD("layout=col"), ASMVM_PAD("layout=nz"), ASMVM_PAD("layout=nn")}};
#undef ASMVM_PAD
#undef ASMVM_COMPACT
#undef ASMVM_VALID

template <class T>
inline constexpr const char* tile_options =
    TILE_OPTIONS[int(T::BFractal)][int(T::SFractal)]
                [pto::isCustomPadValue(pto::PadValue(T::PadVal)) ? 0 : int(T::PadVal)]
                [int(T::Compact)][T::ValidRow == pto::DYNAMIC || T::ValidCol == pto::DYNAMIC];

// A keyword, or a pipe.
struct Word {
    const char* text;
};

// An operand that is left out.
struct Nothing {};

template <class Value>
struct Option {
    const char* name;
    Value value;
};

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

// `name=value`.
template <class Value>
ASMVM_INLINE Option<Value> option(const char* name, Value value) { return {name, value}; }

// The operand if the condition holds, and otherwise none.
template <bool Condition, class Operand>
ASMVM_INLINE auto only_if(Operand operand) {
    if constexpr (Condition) return operand;
    else return Nothing{};
}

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

// For an instruction that only moves elements, the 8-bit floats that asmvm lacks serve as bytes.
template <class Element>
using Bits =
    std::conditional_t<std::is_same_v<Element, hifloat8_t> || std::is_same_v<Element, float8_e8m0_t>, uint8_t, Element>;

template <class T>
ASMVM_INLINE auto bits(const T& tile) {
    if constexpr (!pto::is_tile_data_v<T>) return tile;
    else return view_as<pto::Tile<T::Loc, Bits<typename T::DType>, T::Rows, T::Cols, T::BFractal, T::ValidRow,
                                  T::ValidCol, T::SFractal, T::SFractalSize, T::PadVal, T::Compact>>(
        tile, tile.GetValidRow(), tile.GetValidCol());
}

// `tile[row : row + rows, column : column + columns]`.
template <class T>
ASMVM_INLINE Window<T> window(const T& tile, long long row, long long column, long long rows, long long columns) {
    return {view(tile), row, column, rows, columns};
}

// A matrix in global memory.
template <class Element>
ASMVM_INLINE TensorView<Element> matrix(Element* start, long long rows, long long columns, long long row_stride,
                                        long long column_stride = 1) {
    return {start, {1, 1, 1, rows, columns}, {0, 0, 0, row_stride, column_stride}};
}

// The five dimensions of a GlobalTensor as they stand, whatever its layout.
template <class Element, class G>
ASMVM_INLINE TensorView<Element> tensor_as(const G& tensor) {
    const int64_t *n = tensor.shape_.shape, *s = tensor.stride_.stride;
    return {tensor.data(), {n[0], n[1], n[2], n[3], n[4]}, {s[0], s[1], s[2], s[3], s[4]}};
}

// Why an operand of this type cannot be given, or null.
template <class T>
inline constexpr const char* lacking_type = type_name<T> ? nullptr : "this element type";
template <class T>
constexpr const char* lacking() {
    if constexpr (pto::is_conv_tile_v<T>) return "ConvTile";
    else if constexpr (pto::is_global_data_v<T>) return lacking_type<typename T::DType>;
    else if constexpr (!pto::is_tile_data_v<T>) return nullptr;
    else if (!SPACES[int(T::Loc)] || (T::isBoxedLayout && T::SFractalSize == pto::TileConfig::fractalMxSize))
        return "tiles of MX scales";
    else return lacking_type<typename T::DType>;
}
template <class T> inline constexpr const char* lack = lacking<T>();
template <class T> inline constexpr const char* lack<TileView<T>> = lack<T>;
template <class T> inline constexpr const char* lack<Window<T>> = lack<T>;
template <class T> inline constexpr const char* lack<Option<T>> = lack<T>;
template <class T> inline constexpr const char* lack<TensorView<T>> = lacking_type<T>;

template <class... Operands>
constexpr const char* first_lack() {
    const char* found = nullptr;
    ((found = found ? found : lack<Operands>), ...);
    return found;
}

ASMVM_INLINE void put(Nothing) {}
ASMVM_INLINE void put(Word word) { asmvm_word(word.text); }
ASMVM_INLINE void put(const char* word) { asmvm_word(word); }

template <class T>
ASMVM_INLINE void put(const TileView<T>& tile) {
    constexpr const char *space = SPACES[int(T::Loc)], *type = type_name<typename T::DType>, *options = tile_options<T>;
    asmvm_tile(tile.identity, space, type, T::Rows, T::Cols, options, tile.address, tile.rows, tile.columns);
}

template <class T>
ASMVM_INLINE void put(const Window<T>& part) {
    put(part.tile);
    asmvm_window(part.row, part.column, part.rows, part.columns);
}

template <class Element>
ASMVM_INLINE void put(const TensorView<Element>& tensor) {
    const int64_t *n = tensor.shape.at, *s = tensor.strides.at;
    asmvm_tensor(tensor.start, type_name<Element>, n[0], n[1], n[2], n[3], n[4], s[0], s[1], s[2], s[3], s[4]);
}

template <class T>
ASMVM_INLINE void put(const T& operand) {
    if constexpr (pto::is_tile_data_v<T>) put(view(operand));
    else if constexpr (pto::is_global_data_v<T>) put(tensor_as<typename T::DType>(operand));
    else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) asmvm_integer(static_cast<long long>(operand));
    else if constexpr (std::is_same_v<T, double>) asmvm_real(operand);
    else if constexpr (!pto::all_events_v<T>) asmvm_real(static_cast<float>(operand));
}

template <class Value>
ASMVM_INLINE void put(const Option<Value>& named) {
    asmvm_option(named.name);
    put(named.value);
}

template <class T>
ASMVM_INLINE void wait_if_event(T& operand) {
    if constexpr (pto::all_events_v<T>) operand.Wait();
}

template <class... Operands>
ASMVM_INLINE pto::RecordEvent emit(const char* mnemonic, Operands&&... operands) {
    (wait_if_event(operands), ...);
    if constexpr (constexpr const char* what = first_lack<__remove_cvref(Operands)...>(); what != nullptr) {
        asmvm_not_modelled(what);
    } else {
        asmvm_begin(mnemonic);
        (put(operands), ...);
        asmvm_end();
    }
    return {};
}

ASMVM_INLINE pto::RecordEvent not_modelled(const char* what) {
    asmvm_not_modelled(what);
    return {};
}

}  // namespace asmvm
