// Reductions and broadcasts along the rows or the columns of a tile.
#pragma once

#include <asmvm/pto/vectors/forms.hpp>

namespace asmvm {

// These routines never read the valid shape of their scratch, so one that exceeds the tile does no harm.
template <class Tmp>
ASMVM_INLINE auto scratch(const Tmp& tmp) {
    const long long rows = tmp.GetValidRow(), columns = tmp.GetValidCol();
    return with_valid(tmp, rows < Tmp::Rows ? rows : Tmp::Rows, columns < Tmp::Cols ? columns : Tmp::Cols);
}

}  // namespace asmvm

#define ASMVM_REDUCTION(NAME)                                                                     \
    template <class Dst, class Src, class Tmp, class... Events>                                   \
    ASMVM_INLINE asmvm::Issued<Events...> NAME(Dst& dst, Src& src, Tmp& tmp, Events&... events) { \
        return asmvm::emit(#NAME, dst, src, asmvm::scratch(tmp), events...);                      \
    }

// The indices alone, or the values and then the indices.
#define ASMVM_SEARCH(NAME)                                                                                                \
    ASMVM_REDUCTION(NAME)                                                                                                 \
    template <class Values, class Indices, class Src, class Tmp, class... Events>                                         \
    ASMVM_INLINE asmvm::Issued<Events...> NAME(Values& values, Indices& indices, Src& src, Tmp& tmp, Events&... events) { \
        return asmvm::emit(#NAME, values, indices, src, asmvm::scratch(tmp), events...);                                  \
    }

namespace pto {

ASMVM_REDUCTION(TROWSUM)
ASMVM_REDUCTION(TROWPROD)
ASMVM_REDUCTION(TROWMAX)
ASMVM_REDUCTION(TROWMIN)
ASMVM_TWO_TILES(TCOLSUM)
ASMVM_TWO_TILES(TCOLPROD)
ASMVM_TWO_TILES(TCOLMAX)
ASMVM_TWO_TILES(TCOLMIN)
ASMVM_TWO_TILES(TPAIRREDUCESUM)

template <class Dst, class Src, class Tmp, class... Events>
ASMVM_INLINE asmvm::Issued<Events...> TCOLSUM(Dst& dst, Src& src, Tmp& tmp, bool binary, Events&... events) {
    if (binary) return asmvm::emit("TCOLSUM", dst, src, tmp, asmvm::option("binary", "true"), events...);
    return asmvm::emit("TCOLSUM", dst, src, tmp, events...);
}

ASMVM_SEARCH(TROWARGMAX)
ASMVM_SEARCH(TROWARGMIN)
ASMVM_SEARCH(TCOLARGMAX)
ASMVM_SEARCH(TCOLARGMIN)
#undef ASMVM_SEARCH
#undef ASMVM_REDUCTION

ASMVM_TWO_TILES(TROWEXPAND)
// Without and with a scratch tile.
ASMVM_THREE_TILES(TROWEXPANDADD)
ASMVM_FOUR_TILES(TROWEXPANDADD)
ASMVM_THREE_TILES(TROWEXPANDSUB)
ASMVM_FOUR_TILES(TROWEXPANDSUB)
ASMVM_THREE_TILES(TROWEXPANDMUL)
ASMVM_FOUR_TILES(TROWEXPANDMUL)
ASMVM_THREE_TILES(TROWEXPANDMAX)
ASMVM_FOUR_TILES(TROWEXPANDMAX)
ASMVM_THREE_TILES(TROWEXPANDMIN)
ASMVM_FOUR_TILES(TROWEXPANDMIN)
ASMVM_THREE_TILES(TROWEXPANDEXPDIF)
ASMVM_FOUR_TILES(TROWEXPANDEXPDIF)
ASMVM_THREE_TILES_BY(TROWEXPANDDIV, DivAlgorithm)
ASMVM_FOUR_TILES_BY(TROWEXPANDDIV, DivAlgorithm)

ASMVM_TWO_TILES(TCOLEXPAND)
ASMVM_THREE_TILES(TCOLEXPANDADD)
ASMVM_THREE_TILES(TCOLEXPANDSUB)
ASMVM_THREE_TILES(TCOLEXPANDMUL)
ASMVM_THREE_TILES(TCOLEXPANDMAX)
ASMVM_THREE_TILES(TCOLEXPANDMIN)
ASMVM_THREE_TILES(TCOLEXPANDEXPDIF)
ASMVM_THREE_TILES_BY(TCOLEXPANDDIV, DivAlgorithm)

template <class Dst, class Src>
ASMVM_INLINE void TCOLEXPAND_IMPL(Dst& dst, Src& src) { TCOLEXPAND(dst, src); }
template <class... Tiles>
ASMVM_INLINE void TROWEXPANDSUB_IMPL(Tiles&... tiles) { TROWEXPANDSUB(tiles...); }

}  // namespace pto
