// Where a tile or a tensor lies. None of these touches memory.
#pragma once

#include <asmvm/operands.h>

namespace pto {

template <class T, class Address>
PTO_INST void TASSIGN(T& object, Address address) {
    if constexpr (is_global_data_v<T>) {
        static_assert(std::is_same_v<std::remove_cv_t<std::remove_pointer_t<Address>>, typename T::DType> &&
                          std::is_pointer_v<Address>,
                      "a GlobalTensor is assigned a pointer to its own element type");
        object.data_ = address;
    } else {
        static_assert(std::is_integral_v<Address>, "a tile is assigned an integer address");
        object.address = address;
    }
}

template <size_t Address, class T>
PTO_INST void TASSIGN(T& tile) { TASSIGN(tile, Address); }

template <class Dst, class Src, class... Events>
PTO_INST RecordEvent TRESHAPE(Dst& dst, Src& src, Events&... events) {
    static_assert(Dst::Loc == Src::Loc, "an alias shares bytes, so both tiles are in one memory");
    static_assert(Dst::Numel * sizeof(typename Dst::DType) == Src::Numel * sizeof(typename Src::DType),
                  "TRESHAPE needs two tiles of equally many bytes");
    static_assert(Dst::isBoxedLayout == Src::isBoxedLayout, "TRESHAPE cannot add or remove fractals: use TMOV");
    TSYNC(events...);
    dst.address = src.address;
    asmvm_alias(dst.identity, src.identity);
    return {};
}

// Like the chip's library, it finds the start as if `src` had no fractals.
template <class Dst, class Src, class... Events>
PTO_INST RecordEvent TSUBVIEW(Dst& dst, Src& src, uint16_t row, uint16_t col, Events&... events) {
    static_assert(Dst::Loc == Src::Loc, "an alias shares bytes, so both tiles are in one memory");
    static_assert(Dst::BFractal == Src::BFractal, "a subview has the layout of the tile that it is a part of");
    TSYNC(events...);
    const long long offset = (row * Src::RowStride + col * Src::ColStride) * sizeof(typename Src::DType);
    dst.address = src.address < 0 ? src.address : src.address + offset;
    asmvm_alias(dst.identity, src.identity);
    return {};
}

}  // namespace pto
