// Tiles: a type, a shape and an address in an on-chip memory.
#pragma once

#include <pto/common/debug.h>
#include <pto/common/event.hpp>
#include <pto/common/global_tensor.hpp>
#include <pto/common/utils.hpp>

namespace asmvm {

// By TileType.
constexpr const char* SPACES[] = {"ub", "l1", "l0a", "l0b", "l0c", "bias", "fb", "l0a_mx", "l0b_mx", nullptr};

// What every tile knows of its bytes. A copy is the same tile.
template <pto::TileType Where, class Element>
struct Placed {
    using DType = Element;
    using TileDType = Element*;
    static constexpr pto::TileType Loc = Where;

    long long identity = asmvm_new_tile();
    long long address = -1;
    mutable TileDType pointer;

    // A reference, as in the library, but constant: only TASSIGN moves a tile.
    ASMVM_INLINE const TileDType& data() const { return pointer = start(); }

    ASMVM_INLINE TileDType start() const {
        if constexpr (constexpr const char* space = SPACES[int(Where)]; space != nullptr) {
            return static_cast<TileDType>(asmvm_on_chip(space, address, identity));
        } else {
            asmvm_not_modelled("this kind of tile");
            return nullptr;
        }
    }
};

}  // namespace asmvm

namespace pto {

template <TileType Loc_, class Element, int Rows_, int Cols_, BLayout BFractal_ = BLayout::RowMajor,
          int ValidRow_ = Rows_, int ValidCol_ = Cols_, SLayout SFractal_ = SLayout::NoneBox,
          int SFractalSize_ = TileConfig::fractalABSize, auto PadVal_ = PadValue::Null,
          CompactMode Compact_ = CompactMode::Null>
struct Tile : asmvm::Placed<Loc_, Element> {
    static constexpr int Rows = Rows_, Cols = Cols_, Numel = Rows * Cols, ValidRow = ValidRow_, ValidCol = ValidCol_;
    static constexpr BLayout BFractal = BFractal_;
    static constexpr SLayout SFractal = SFractal_;
    static constexpr int SFractalSize = SFractalSize_;
    static constexpr auto PadVal = PadVal_;
    static constexpr CompactMode Compact = Compact_;

    static constexpr bool isRowMajor = BFractal == BLayout::RowMajor, isBoxedLayout = SFractal != SLayout::NoneBox;
    static constexpr bool isInnerRowMajor = SFractal == SLayout::RowMajor,
            isInnerColMajor = SFractal == SLayout::ColMajor;
    static constexpr int RowStride = isRowMajor ? Cols : 1, ColStride = isRowMajor ? 1 : Rows;

    // A fractal has 16 lines of this many elements.
    static constexpr int line_length = SFractalSize == TileConfig::fractalCSize    ? 16
                                       : SFractalSize == TileConfig::fractalMxSize ? 2
                                                                                   : 32 / sizeof(Element);
    static constexpr bool has_fractals = isBoxedLayout || SFractalSize != TileConfig::fractalABSize;
    static constexpr int InnerRows = !has_fractals ? 1 : isInnerRowMajor ? 16 : line_length;
    static constexpr int InnerCols = !has_fractals ? 1 : isInnerRowMajor ? line_length : 16;
    static constexpr int InnerNumel = InnerRows * InnerCols;

    static_assert(Rows > 0 && Cols > 0, "a tile has at least one row and one column");
    static_assert(ValidRow <= Rows && ValidCol <= Cols, "the valid region must fit in the tile");
    static_assert(SFractalSize == 32 || SFractalSize == 512 || SFractalSize == 1024,
            "a fractal has 32, 512 or 1024 bytes");
    static_assert(isBoxedLayout || (isRowMajor ? Cols : Rows) * sizeof(Element) % 32 == 0,
                  "each row of a RowMajor tile, and each column of a ColMajor one, is a multiple of 32 bytes");
    static_assert(Cols % InnerCols == 0 &&
                      (Rows % InnerRows == 0 || Rows == 1 || Loc_ == TileType::Vec || SFractalSize == 32),
                  "a fractal tile is made of whole fractals");

    unsigned RowMaskInternal = ValidRow == DYNAMIC ? 0 : ValidRow;
    unsigned ColMaskInternal = ValidCol == DYNAMIC ? 0 : ValidCol;
    bool is_k_aligned = false;

    ASMVM_INLINE Tile() {}
    ASMVM_INLINE Tile(unsigned rows, unsigned cols) : RowMaskInternal(rows), ColMaskInternal(cols) {
        static_assert(ValidRow == DYNAMIC && ValidCol == DYNAMIC,
                "give one size for each valid extent that is DYNAMIC");
    }
    template <bool HasOne = (ValidRow == DYNAMIC) != (ValidCol == DYNAMIC), std::enable_if_t<HasOne, int> = 0>
    ASMVM_INLINE Tile(unsigned extent) {
        (ValidRow == DYNAMIC ? RowMaskInternal : ColMaskInternal) = extent;
    }

    template <int Fixed = ValidRow, std::enable_if_t<Fixed != DYNAMIC, int> = 0>
    static ASMVM_INLINE constexpr unsigned GetValidRow() { return Fixed; }
    template <int Fixed = ValidRow, std::enable_if_t<Fixed == DYNAMIC, int> = 0>
    ASMVM_INLINE unsigned GetValidRow() const { return RowMaskInternal; }
    template <int Fixed = ValidCol, std::enable_if_t<Fixed != DYNAMIC, int> = 0>
    static ASMVM_INLINE constexpr unsigned GetValidCol() { return Fixed; }
    template <int Fixed = ValidCol, std::enable_if_t<Fixed == DYNAMIC, int> = 0>
    ASMVM_INLINE unsigned GetValidCol() const { return ColMaskInternal; }

    ASMVM_INLINE void SetValidRow(unsigned rows) {
        static_assert(ValidRow == DYNAMIC, "only a DYNAMIC number of valid rows can be set");
        RowMaskInternal = rows;
    }
    ASMVM_INLINE void SetValidCol(unsigned cols) {
        static_assert(ValidCol == DYNAMIC, "only a DYNAMIC number of valid columns can be set");
        ColMaskInternal = cols;
    }
    ASMVM_INLINE void SetValidShape(unsigned rows, unsigned cols) {
        SetValidRow(rows);
        SetValidCol(cols);
    }

    ASMVM_INLINE Element GetValue(uint32_t offset) const {
        static_assert(Loc_ == TileType::Vec, "the scalar unit reaches only Vec tiles");
        return this->start()[offset];
    }
    ASMVM_INLINE void SetValue(uint32_t offset, Element value) {
        static_assert(Loc_ == TileType::Vec, "the scalar unit reaches only Vec tiles");
        this->start()[offset] = value;
    }

    ASMVM_INLINE bool GetKAligned() const { return is_k_aligned; }
    ASMVM_INLINE void SetKAligned(bool is_aligned) { is_k_aligned = is_aligned; }
    ASMVM_INLINE void SetMadTF32Mode(RoundMode = RoundMode::CAST_ROUND) { asmvm_not_modelled("products in TF32"); }
    ASMVM_INLINE void ResetMadMode() {}
};

#if defined(PTO_NPU_ARCH_A2A3) || defined(PTO_NPU_ARCH_KIRINX90)
#define ASMVM_LEFT_ORDER RowMajor
#else
#define ASMVM_LEFT_ORDER ColMajor
#endif
#define ASMVM_CUBE_TILE(Name, Where, outer, inner, size, compact)                                             \
    template <class Element, int Rows, int Cols, int ValidRow = Rows, int ValidCol = Cols>                    \
    using Name = Tile<TileType::Where, Element, Rows, Cols, BLayout::outer, ValidRow, ValidCol, SLayout::inner, \
                      TileConfig::size, PadValue::Null, CompactMode::compact>;
#define ASMVM_CUBE_TILES(Name, ...) \
    ASMVM_CUBE_TILE(Name, __VA_ARGS__, Null) ASMVM_CUBE_TILE(Name##Compact, __VA_ARGS__, Normal)
ASMVM_CUBE_TILES(TileLeft, Left, ASMVM_LEFT_ORDER, RowMajor, fractalABSize)
ASMVM_CUBE_TILES(TileRight, Right, RowMajor, ColMajor, fractalABSize)
ASMVM_CUBE_TILES(TileAcc, Acc, ColMajor, RowMajor, fractalCSize)
ASMVM_CUBE_TILES(TileLeftScale, ScaleLeft, RowMajor, RowMajor, fractalMxSize)
ASMVM_CUBE_TILES(TileRightScale, ScaleRight, ColMajor, ColMajor, fractalMxSize)
#undef ASMVM_CUBE_TILES
#undef ASMVM_CUBE_TILE
#undef ASMVM_LEFT_ORDER

template <int... Extents>
struct ConvTileShape {
    static constexpr int totalDimCount = sizeof...(Extents), dynamicDimCount = ((Extents == DYNAMIC) + ... + 0);
    static constexpr int64_t staticShape[6] = {Extents...};
};

#define ASMVM_SETTING(Type, Name, initial)                   \
    Type Name##_ = initial;                                  \
    ASMVM_INLINE Type Get##Name() const { return Name##_; }  \
    ASMVM_INLINE void Set##Name(Type value) { Name##_ = value; }

// A feature map or the weights of a convolution, in up to six dimensions.
template <TileType Loc_, class Element, int BufferSize, Layout Layout_, class Shape_>
struct ConvTile : asmvm::Placed<Loc_, Element> {
    using ShapeType = Shape_;
    static constexpr int bufferSize = BufferSize, totalDimCount = Shape_::totalDimCount;
    static constexpr int dynamicDimCount = Shape_::dynamicDimCount;
    static constexpr Layout layout = Layout_;
    static constexpr const int64_t (&staticShape)[6] = Shape_::staticShape;

    int64_t shape[6] = {staticShape[0], staticShape[1], staticShape[2], staticShape[3], staticShape[4], staticShape[5]};
    uint8_t pads[4] = {};

    ASMVM_INLINE ConvTile() {}
    template <class... Given, asmvm::if_numbers<Given...> = 0>
    ASMVM_INLINE explicit ConvTile(Given... extents) { SetDynamicShape(extents...); }

    template <class... Given>
    ASMVM_INLINE void SetDynamicShape(Given... extents) {
        static_assert(sizeof...(Given) == dynamicDimCount, "give a value for each dimension that is DYNAMIC");
        int dim = 0;
        ((dim = next_dynamic(dim), shape[dim++] = extents), ...);
    }
    static constexpr int next_dynamic(int dim) { return staticShape[dim] == DYNAMIC ? dim : next_dynamic(dim + 1); }
    ASMVM_INLINE constexpr int64_t GetShape(int dim) const { return 0 <= dim && dim < totalDimCount ? shape[dim] : -1; }

    ASMVM_INLINE uint8_t GetPadList(uint8_t side) const { return pads[side]; }
    ASMVM_INLINE void SetPadList(uint8_t side, uint8_t width) { pads[side] = width; }
    ASMVM_INLINE const uint8_t* GetPadListArray() const { return pads; }
    ASMVM_INLINE void SetPadListArray(const uint8_t* widths) {
        pads[0] = widths[0], pads[1] = widths[1], pads[2] = widths[2], pads[3] = widths[3];
    }
    ASMVM_SETTING(uint16_t, FmapH, 0) ASMVM_SETTING(uint16_t, FmapW, 0)
    ASMVM_SETTING(uint16_t, FilterH, 1) ASMVM_SETTING(uint16_t, FilterW, 1)
    ASMVM_SETTING(uint8_t, DilationH, 1) ASMVM_SETTING(uint8_t, DilationW, 1)
    ASMVM_SETTING(uint8_t, StrideH, 1) ASMVM_SETTING(uint8_t, StrideW, 1)
    ASMVM_SETTING(Element, PadValue, {}) ASMVM_SETTING(uint16_t, ChannelSize, 0) ASMVM_SETTING(bool, Transpose, false)
    ASMVM_SETTING(uint16_t, RepeatStride, 0) ASMVM_SETTING(uint8_t, RepeatTime, 1) ASMVM_SETTING(uint8_t, RepeatMode, 0)
    ASMVM_SETTING(uint16_t, DstStride, 0) ASMVM_SETTING(uint16_t, DstMposition, 0)
};
#undef ASMVM_SETTING

template <class T>
struct is_tile : std::false_type {
    static constexpr SLayout layout_enum = SLayout::NoneBox;
};
template <TileType L, class E, int R, int C, BLayout B, int VR, int VC, SLayout S, int Size, auto Pad, CompactMode M>
struct is_tile<Tile<L, E, R, C, B, VR, VC, S, Size, Pad, M>> : std::true_type {
    static constexpr SLayout layout_enum = S;
};
template <class T>
struct is_conv_tile : std::false_type {};
template <TileType L, class E, int Size, Layout Which, class S>
struct is_conv_tile<ConvTile<L, E, Size, Which, S>> : std::true_type {};

template <class T> constexpr bool is_tile_data_v = is_tile<T>::value;
template <class T> constexpr bool is_conv_tile_v = is_conv_tile<T>::value;
template <class T> constexpr bool is_boxed_tile = is_tile<T>::layout_enum != SLayout::NoneBox;
template <class T> constexpr bool is_boxed_data_v = is_boxed_tile<T>;
template <class T> struct is_Nz_layout : std::bool_constant<!T::isRowMajor && T::isInnerRowMajor> {};
template <class T> struct is_Zn_layout : std::bool_constant<T::isRowMajor && T::isInnerColMajor> {};
template <class T> struct is_Zz_layout : std::bool_constant<T::isRowMajor && T::isInnerRowMajor> {};

// In elements from the start of the tile.
template <class T>
PTO_INTERNAL size_t GetTileOffset(int row, int col) {
    const int down = row / T::InnerRows, across = col / T::InnerCols, r = row % T::InnerRows, c = col % T::InnerCols;
    const int fractal = T::isRowMajor ? down * (T::Cols / T::InnerCols) + across
            : across * (T::Rows / T::InnerRows) + down;
    return fractal * T::InnerNumel + (T::isInnerRowMajor ? r * T::InnerCols + c : c * T::InnerRows + r);
}

}  // namespace pto
