// What the library does with a ConvTile, which the assembly sees as flat storage.
#pragma once

#include <asmvm/intrinsics.h>
#include <asmvm/operands.h>

namespace asmvm {

template <class T>
concept Conv = pto::is_conv_tile_v<T>;

// The elements of a block of 32 bytes.
template <class T>
constexpr int C0 = 32 / sizeof(typename T::DType);

template <class T>
ASMVM_INLINE auto written(const T& tile, long long skip = 0) {
    return into<typename T::DType>(SPACES[int(T::Loc)], tile.start() + skip);
}

template <class T>
ASMVM_INLINE auto read(const T& tile, long long skip = 0) {
    return out_of<typename T::DType>(SPACES[int(T::Loc)], tile.start() + skip);
}

template <pto::SetFmatrixMode Mode>
constexpr bool is_automatic = Mode == pto::SetFmatrixMode::FMATRIX_A_AUTO || Mode == pto::SetFmatrixMode::FMATRIX_B_AUTO;

template <pto::SetFmatrixMode Mode>
ASMVM_INLINE auto side() {
    constexpr bool is_right = Mode == pto::SetFmatrixMode::FMATRIX_B_AUTO || Mode == pto::SetFmatrixMode::FMATRIX_B_MANUAL;
    return only_if<is_right>(option("side", Word{"right"}));
}

template <pto::SetFmatrixMode Mode, class T>
ASMVM_INLINE void describe_map(const T& map) {
    on_cube("SETFMATRIX", map.GetFmapH(), map.GetFmapW(),
            option("pad", list(map.pads[0], map.pads[1], map.pads[2], map.pads[3])), side<Mode>());
}

template <pto::SetFmatrixMode Mode, class T>
ASMVM_INLINE void describe_padding(const T& map) {
    on_cube("SET_IMG2COL_PADDING", __builtin_bit_cast(Unsigned<sizeof(typename T::DType)>, map.GetPadValue()), side<Mode>());
}

template <pto::SetFmatrixMode Mode, class T>
ASMVM_INLINE void describe_repeats(const T& map) {
    if constexpr (has_vector_registers) {
        if (map.GetDstMposition()) asmvm_not_modelled("SetDstMposition");
    }
    on_cube("SET_IMG2COL_RPT", map.GetRepeatTime(), option("stride", map.GetRepeatStride()),
            option("along", map.GetRepeatMode() ? "k" : "m"), only_if<has_vector_registers>(option("pitch", map.GetDstStride())),
            side<Mode>());
}

// Packs `runs` of `blocks` each into the tile. They start `stride` elements apart.
template <class T, class Element>
ASMVM_INLINE void load_runs(T& dst, long long skip, Element* src, long long runs, long long blocks, long long stride) {
    constexpr long long MOST_RUNS = 4095, LARGEST_GAP = 65535;
    const long long gap = stride / C0<T> - blocks;
    const bool is_regular = stride % C0<T> == 0 && 0 <= gap && gap <= LARGEST_GAP;
    for (long long run = 0, step = is_regular ? MOST_RUNS : 1; run < runs; run += step) {
        copy_gm_to_cbuf(dst.start() + skip + run * blocks * C0<T>, src + run * stride, 0, runs - run < step ? runs - run : step,
                        blocks, is_regular ? gap : 0, 0);
    }
}

// `[planes, height, width, C0]`.
template <class T, class Element>
ASMVM_INLINE void load_planes(T& dst, long long skip, Element* src, const int64_t* extents, const int64_t* strides) {
    const long long planes = extents[0], height = extents[1], width = extents[2];
    if (height == 1 || strides[1] == width * C0<T>) return load_runs(dst, skip, src, planes, height * width, strides[0]);
    for (long long plane = 0; plane < planes; ++plane) {
        load_runs(dst, skip + plane * height * width * C0<T>, src + plane * strides[0], height, width, strides[1]);
    }
}

// Cuts the channels of `height` lines of `width` pixels into planes of C0, which are `plane` blocks apart.
template <bool ChannelsLast, class T, class Element>
ASMVM_INLINE void load_pixels(T& dst, long long skip, Element* src, long long channels, long long height, long long width,
                              long long stride, long long line_stride, long long plane, long long line, long long pixel = 1) {
    instruction("COPY_ND2NZ", written(dst, skip), out_of<typename T::DType>("gm", src), option("rows", width),
                option("cols", channels), option("src_stride", stride), option("src_layout", Word{ChannelsLast ? "row" : "col"}),
                option("strip_stride", plane), option("row_stride", pixel), option("matrices", height),
                option("src_matrix_stride", line_stride), option("dst_matrix_stride", line * C0<T>));
}

// From a tensor that is in the tile's own format.
template <class T, class G>
ASMVM_INLINE void load_alike(T& dst, G& src) {
    using pto::Layout;
    const int64_t *d = dst.shape, *s = src.stride_.stride;
    if constexpr (T::layout == Layout::NDC1HWC0) {
        for (long long image = 0; image < d[0] * d[1]; ++image) {
            load_planes(dst, image * d[2] * d[3] * d[4] * C0<T>, src.data() + image / d[1] * s[0] + image % d[1] * s[1], d + 2, s + 2);
        }
    } else if constexpr (T::layout != Layout::NC1HWC0 && T::totalDimCount == 4) {
        static_assert(T::staticShape[2] == pto::FRACTAL_NZ_ROW && T::staticShape[3] == C0<T>,
                      "the last two extents of filters in four dimensions are a fractal: 16 rows of 32 bytes");
        load_runs(dst, 0, src.data(), d[0], d[1] * d[2], s[1]);
    } else if constexpr (T::layout != Layout::NC1HWC0 && !has_vector_registers) {
        load_runs(dst, 0, src.data(), d[0] * d[1] * d[2], d[3], s[2]);
    } else {
        for (long long image = 0; image < d[0]; ++image) {
            load_planes(dst, image * d[1] * d[2] * d[3] * C0<T>, src.data() + image * s[0], d + 1, s + 1);
        }
    }
}

// From a tensor whose channels are not yet in groups.
template <class T, class G>
ASMVM_INLINE void load_grouping(T& dst, G& src) {
    using pto::Layout;
    const int64_t *d = dst.shape, *n = src.shape_.shape, *s = src.stride_.stride;
    if constexpr (T::layout == Layout::NC1HWC0) {
        static_assert(G::layout == Layout::NHWC || G::layout == Layout::NCHW, "a feature map is loaded from NC1HWC0, NHWC or NCHW");
        for (long long image = 0; image < d[0]; ++image) {
            const long long skip = image * d[1] * d[2] * d[3] * C0<T>;
            auto* start = src.data() + image * s[1];
            if constexpr (G::layout == Layout::NHWC) load_pixels<true>(dst, skip, start, n[4], n[2], n[3], s[3], s[2], d[2] * d[3], d[3]);
            else load_pixels<false>(dst, skip, start, n[2], n[3], n[4], s[2], s[3], d[2] * d[3], d[3]);
        }
    } else if constexpr (T::layout == Layout::NDC1HWC0) {
        static_assert(G::layout == Layout::NCDHW, "a feature map with depth is loaded from NCDHW");
        for (long long image = 0; image < d[0]; ++image) {
            for (long long layer = 0; layer < n[2]; ++layer) {
                load_pixels<false>(dst, (image * d[1] + layer) * d[2] * d[3] * d[4] * C0<T>, src.data() + image * s[0] + layer * s[2],
                                   n[1], n[3], n[4], s[1], s[3], d[3] * d[4], d[4]);
            }
        }
    } else {
        constexpr bool has_depth = T::layout == Layout::FRACTAL_Z_3D;
        static_assert(has_depth ? G::layout == Layout::NCDHW : T::layout == Layout::FRACTAL_Z && G::layout == Layout::NCHW,
                      "filters are loaded from NCHW into FRACTAL_Z, or from NCDHW into FRACTAL_Z_3D");
        constexpr int filter = has_depth ? 0 : 1, channel = filter + 1;
        const long long taps = has_depth ? s[2] * n[2] : s[2], planes = (n[channel] + C0<T> - 1) / C0<T>, room = d[1] * d[2];
        load_pixels<false>(dst, 0, src.data(), n[channel], n[filter], taps, s[channel], s[filter], d[0] / planes * room, 1, room);
    }
}

// A block of `[C1HW, N, C0]` filters, whose columns of fractals arrive one after another.
template <class Dst, class Src>
ASMVM_INLINE void extract_filters(Dst& dst, Src& src, long long filters, long long row, long long column) {
    static_assert(Src::Loc == pto::TileType::Mat && Dst::Loc == pto::TileType::Right, "filters go from a Mat tile to a Right one");
    static_assert(sizeof(typename Dst::DType) == sizeof(typename Src::DType), "both tiles have elements of one size");
    constexpr int side = pto::FRACTAL_NZ_ROW;
    const long long down = (dst.GetValidRow() + C0<Src> - 1) / C0<Src>, across = (dst.GetValidCol() + side - 1) / side;
    for (long long line = 0; line < down; ++line) {
        const long long first = (row / C0<Src> + line) * (filters / side) + column / side;
        load_fractals<typename Dst::DType>("l0b", dst.start() + line * across * side * C0<Src>, "l1", src.start(), first, across, 1, 0,
                                           false, false);
    }
}

template <class Dst, class Src, class Tmp, class... Options>
ASMVM_INLINE void reformat(const char* to, Dst& dst, Src& src, Tmp& tmp, long long skip, List<3> shape, long long c0, Options... options) {
    instruction("TTRANS_CONV", into<typename Src::DType>("ub", dst.start() + skip), read(src, skip), tmp, option("to", Word{to}),
                option("shape", shape), option("c0", c0), options...);
}

// S clears the filters from `first` on, in `[lines, filters, c0]`.
template <class Element>
ASMVM_INLINE void clear_filters(Element* start, long long lines, long long first, long long filters, long long c0) {
    for (long long line = 0; line < lines; ++line) {
        for (long long each = first * c0; each < filters * c0; ++each) start[line * filters * c0 + each] = {};
    }
}

// Each group has room for as many filters in the source as in the destination. What S does here, it does with no flag.
template <class Dst, class Src, class Tmp>
ASMVM_INLINE void reformat_groups(Dst& dst, Src& src, Tmp& tmp) {
    const int64_t* n = src.shape;
    const long long filters = dst.shape[1] * dst.shape[2], lines = n[2] * n[3] * n[4], c0 = n[5], size = lines * c0;
    for (long long skip = 0; skip < n[0] * filters * size; skip += filters * size) {
        if (has_vector_registers || c0 % C0<Src> == 0) {
            reformat("fractal_z", dst, src, tmp, skip, list(n[1], n[2] * c0, n[3] * n[4]), c0, option("filters", filters));
        } else {
            for (long long each = 0; each < n[1] * size; ++each) {
                dst.start()[skip + (each % size / c0 * filters + each / size) * c0 + each % c0] = src.start()[skip + each];
            }
        }
        clear_filters(dst.start() + skip, lines, n[1], filters, c0);
    }
}

template <class Dst, class Src, class Tmp>
ASMVM_INLINE void reformat_in_depth(Dst& dst, Src& src, Tmp& tmp) {
    const int64_t *n = src.shape, *d = dst.shape;
    const long long c0 = d[3], filters = (n[0] + d[2] - 1) / d[2] * d[2], lines = n[2] * ((n[1] + c0 - 1) / c0) * n[3] * n[4];
    reformat("fractal_z_3d", dst, src, tmp, 0, list(n[0], n[1], n[3] * n[4]), c0, option("depth", n[2]), option("filters", filters));
    if (filters == n[0]) return;
    const bool is_aligned = c0 % C0<Src> == 0;
    if (is_aligned) pto::PtoSetWaitFlag<PIPE_MTE3, PIPE_S>();
    clear_filters(dst.start(), lines, n[0], filters, c0);
    if (is_aligned) pto::PtoSetWaitFlag<PIPE_S, PIPE_MTE3>();
}

}  // namespace asmvm

namespace pto {

// In an automatic mode, TIMG2COL makes these settings, and they do nothing themselves.
#define ASMVM_SETTING(NAME, describe)                                                                   \
    template <class T, SetFmatrixMode Mode = SetFmatrixMode::FMATRIX_A_MANUAL, class... Events>         \
    PTO_INST RecordEvent NAME(T& map, Events&... events) {                                              \
        TSYNC(events...);                                                                               \
        if constexpr (!asmvm::is_automatic<Mode>) asmvm::describe<Mode>(map);                           \
        return {};                                                                                      \
    }
ASMVM_SETTING(SETFMATRIX, describe_map)
ASMVM_SETTING(SET_IMG2COL_PADDING, describe_padding)
ASMVM_SETTING(SET_IMG2COL_RPT, describe_repeats)
#undef ASMVM_SETTING

template <class Dst, class Src, SetFmatrixMode Mode = SetFmatrixMode::FMATRIX_A_MANUAL, class... Events>
PTO_INST RecordEvent TIMG2COL(Dst& dst, Src& src, uint16_t row = 0, uint16_t column = 0, Events&... events) {
    using namespace asmvm;
    static_assert(Src::layout == Layout::NC1HWC0 || Src::layout == Layout::NDC1HWC0, "TIMG2COL reads NC1HWC0 or NDC1HWC0");
    TSYNC(events...);
    if constexpr (is_automatic<Mode>) describe_map<Mode>(src), describe_repeats<Mode>(src), describe_padding<Mode>(src);
    on_cube("TIMG2COL", dst, read(src), row, column, option("channels", src.GetChannelSize()),
            option("filter", list(src.GetFilterH(), src.GetFilterW())), option("stride", list(src.GetStrideH(), src.GetStrideW())),
            option("dilation", list(src.GetDilationH(), src.GetDilationW())), option("transpose", src.GetTranspose()), side<Mode>());
    return {};
}

template <asmvm::Conv T, class G, class... Events>
PTO_INST RecordEvent TLOAD(T& dst, G& src, Events&... events) {
    static_assert(T::Loc == TileType::Mat, "a ConvTile is loaded only into L1");
    static_assert(sizeof(typename T::DType) == sizeof(typename G::DType), "the tile and the tensor have elements of one size");
    static_assert(asmvm::has_vector_registers || T::layout == G::layout, "this chip loads a ConvTile only from its own layout");
    TSYNC(events...);
    if constexpr (asmvm::has_vector_registers && !asmvm::ON_CUBE) return {};
    else if constexpr (T::layout == G::layout) asmvm::load_alike(dst, src);
    else asmvm::load_grouping(dst, src);
    return {};
}

template <asmvm::Conv T, class... Events>
PTO_INST RecordEvent TEXPANDS(T& dst, typename T::DType value, Events&... events) {
    static_assert(T::Loc == TileType::Mat, "a ConvTile is filled only in L1");
    constexpr bool has_depth = T::layout == Layout::NDC1HWC0 || T::layout == Layout::FRACTAL_Z_3D;
    using Bits = asmvm::Unsigned<sizeof(value)>;
    const int64_t* d = dst.shape;
    const long long count = d[0] * d[1] * d[2] * d[3] * d[4] * (has_depth && asmvm::has_vector_registers ? d[5] : 1);
    // Bytes are filled in pairs.
    const std::conditional_t<sizeof(value) == 1, uint16_t, Bits> pattern = __builtin_bit_cast(Bits, value) * (sizeof(value) == 1 ? 0x101 : 1);
    TSYNC(events...);
    asmvm_assert(count >= asmvm::C0<T>, "TEXPANDS fills a ConvTile by five extents, or six if it has depth");
    asmvm::on_cube("FILL_L1", asmvm::into<std::remove_const_t<decltype(pattern)>>("l1", dst.start()), pattern,
                   asmvm::option("blocks", count / asmvm::C0<T>));
    return {};
}

// These name the ConvTile's parameters, so that they are preferred to the forms for a Tile.
#define ASMVM_FILTERS class Dst, TileType Where, class Element, int Size, Layout Format, class Extents, class... Events
template <ASMVM_FILTERS>
PTO_INST RecordEvent TEXTRACT(Dst& dst, ConvTile<Where, Element, Size, Format, Extents>& src, uint16_t row = 0, uint16_t column = 0,
                              Events&... events) {
    static_assert(Format == Layout::FRACTAL_Z || Format == Layout::FRACTAL_Z_3D, "filters are in FRACTAL_Z or FRACTAL_Z_3D");
    TSYNC(events...);
    asmvm::extract_filters(dst, src, src.totalDimCount == 4 ? src.shape[1] * src.shape[2] : src.shape[3], row, column);
    return {};
}

template <ASMVM_FILTERS>
PTO_INST RecordEvent TMOV(Dst& dst, ConvTile<Where, Element, Size, Format, Extents>& src, Events&&... events) {
    static_assert(Format == Layout::FRACTAL_Z, "of ConvTiles, TMOV moves only filters in FRACTAL_Z");
    TSYNC(events...);
    asmvm::extract_filters(dst, src, src.shape[3], 0, 0);
    return {};
}
#undef ASMVM_FILTERS

template <class Dst, asmvm::Conv Src, class Tmp, class... Events>
PTO_INST RecordEvent TTRANS(Dst& dst, Src& src, Tmp& tmp, Events&... events) {
    using namespace asmvm;
    static_assert(sizeof(typename Dst::DType) == sizeof(typename Src::DType), "both tiles have elements of one size");
    constexpr Layout from = Src::layout, to = Dst::layout;
    const int64_t *n = src.shape, *d = dst.shape;
    TSYNC(events...);
    if constexpr (from == Layout::NCHW && to == Layout::NC1HWC0) {
        reformat("nc1hwc0", dst, src, tmp, 0, list(n[0], n[1], n[2] * n[3]), d[4]);
    } else if constexpr (from == Layout::GNCHW && to == Layout::GNC1HWC0) {
        reformat("nc1hwc0", dst, src, tmp, 0, list(n[0] * n[1], n[2], n[3] * n[4]), d[5]);
    } else if constexpr (from == Layout::NC1HWC0 && to == Layout::NCHW) {
        reformat("nchw", dst, src, tmp, 0, list(n[0], n[1] * n[4], n[2] * n[3]), n[4]);
    } else if constexpr (from == Layout::GNC1HWC0 && to == Layout::GNCHW) {
        reformat("nchw", dst, src, tmp, 0, list(n[0] * n[1], n[2] * C0<Src>, n[3] * n[4]), C0<Src>);
    } else if constexpr (from == Layout::NC1HWC0 && to == Layout::FRACTAL_Z) {
        reformat("fractal_z", dst, src, tmp, 0, list(n[0], n[1] * n[4], n[2] * n[3]), n[4], option("filters", d[1] * d[2]));
    } else if constexpr (from == Layout::GNC1HWC0 && to == Layout::FRACTAL_Z) {
        reformat_groups(dst, src, tmp);
    } else {
        static_assert(from == Layout::NCDHW && to == Layout::FRACTAL_Z_3D, "TTRANS has no routine between these layouts");
        reformat_in_depth(dst, src, tmp);
    }
    return {};
}

}  // namespace pto
