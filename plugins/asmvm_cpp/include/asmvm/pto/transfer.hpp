// Loads, stores from UB and L1, and padding.
#pragma once

#include <asmvm/operands.h>

namespace asmvm {

// Moves between a tile and a GlobalTensor in any layout. `rest` is the instruction's options.
template <bool IsLoad, class T, class G, class... Rest>
ASMVM_INLINE pto::RecordEvent transfer(const char* mnemonic, T& tile, G& tensor, Rest&&... rest) {
    if constexpr (G::layout != pto::Layout::ND && G::layout != pto::Layout::DN) return not_modelled("this layout of a GlobalTensor");
    else if constexpr (IsLoad) return emit(mnemonic, tile, tensor, rest...);
    else return emit(mnemonic, tensor, tile, rest...);
}

// Every form of TSTORE from an Acc tile; cube.hpp defines it. `extra` is events, after a scalar to quantise by, if any.
template <pto::AtomicType Atomic, pto::ReluPreMode Relu, pto::STPhase Phase, class G, class T, class... Extra>
ASMVM_INLINE pto::RecordEvent store_accumulator(G& dst, T& src, Extra&... extra);

template <pto::AtomicType Atomic, pto::ReluPreMode Relu, pto::STPhase Phase, class G, class T, class... Extra>
ASMVM_INLINE pto::RecordEvent store(G& dst, T& src, Extra&... extra) {
    if constexpr (T::Loc == pto::TileType::Acc) {
        return store_accumulator<Atomic, Relu, Phase>(dst, src, extra...);
    } else {
        static_assert(Relu == pto::ReluPreMode::NoRelu && pto::all_events_v<Extra...>, "only an Acc tile is rectified or quantised as it is stored");
        return transfer<false>("TSTORE", src, dst, only_if<Atomic == pto::AtomicType::AtomicAdd>(option("atomic", "add")), extra...);
    }
}

}  // namespace asmvm

namespace pto {

template <class T, class G, class... Events>
PTO_INST RecordEvent TLOAD(T& dst, G& src, Events&... events) { return asmvm::transfer<true>("TLOAD", dst, src, events...); }

template <class T, class G, AtomicType Atomic = AtomicType::AtomicNone, ReluPreMode Relu = ReluPreMode::NoRelu, class... Extra>
PTO_INST RecordEvent TSTORE(G& dst, T& src, Extra&&... extra) {
    return asmvm::store<Atomic, Relu, STPhase::Unspecified>(dst, src, extra...);
}

template <STPhase Phase, class T, class G, AtomicType Atomic = AtomicType::AtomicNone, ReluPreMode Relu = ReluPreMode::NoRelu,
          class... Extra>
PTO_INST RecordEvent TSTORE(G& dst, T& src, Extra&&... extra) { return asmvm::store<Atomic, Relu, Phase>(dst, src, extra...); }

template <class T, class G>
PTO_INST RecordEvent TPREFETCH(T& dst, G& src) { return asmvm::emit("TPREFETCH", dst, src); }

template <class T, PadValue = PadValue::Zero, std::enable_if_t<T::Loc == TileType::Mat, int> = 0, class... Events>
PTO_INST RecordEvent TFILLPAD(T& dst, T& src, Events&... events) { return asmvm::emit("TFILLPAD", dst, src, events...); }

template <TFillPadMode Mode = TFillPadMode::Normal, class Dst, class Src, std::enable_if_t<Dst::Loc == TileType::Vec, int> = 0,
          class... Events>
PTO_INST RecordEvent TFILLPAD(Dst& dst, Src& src, Events&... events) {
    constexpr const char* mnemonic = Mode == TFillPadMode::Normal ? "TFILLPAD" : Mode == TFillPadMode::InPlace ? "TFILLPAD_INPLACE" : "TFILLPAD_EXPAND";
    return asmvm::emit(mnemonic, dst, src, events...);
}

template <class Dst, class Src, class... Events>
PTO_INST RecordEvent TFILLPAD_INPLACE(Dst& dst, Src& src, Events&... events) { return TFILLPAD<TFillPadMode::InPlace>(dst, src, events...); }

template <class Dst, class Src, class... Events>
PTO_INST RecordEvent TFILLPAD_EXPAND(Dst& dst, Src& src, Events&... events) { return TFILLPAD<TFillPadMode::Expand>(dst, src, events...); }

}  // namespace pto
