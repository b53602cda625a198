// Filling registers, moving their lanes, and reducing them.
#pragma once

#include <asmvm/ascendc/registers/types.h>

namespace AscendC::Reg {

using ReduceType = AscendC::ReduceType;
enum class PairReduce { SUM };
enum class IndexOrder { INCREASE_ORDER, DECREASE_ORDER };
enum class GatherMaskMode { NO_STORE_REG, STORE_REG };
enum class HistogramsBinType { BIN0, BIN1, BIN2, BIN3, BIN4, BIN5, BIN6, BIN7 };
enum class HistogramsType { FREQUENCY, ACCUMULATE };

#define ASMVM_MERGE MaskMergeMode Mode = MaskMergeMode::ZEROING

template <class T = DefaultType, class U, class S>
ASMVM_INLINE void Duplicate(S& dst, U value) { asmvm::by_lane("RDUP", dst, static_cast<typename S::ActualT>(value)); }

template <class T = DefaultType, ASMVM_MERGE, class U, class S, class = std::enable_if_t<!std::is_same_v<U, S>>>
ASMVM_INLINE void Duplicate(S& dst, U value, MaskReg& mask) {
    asmvm::by_lane("RDUP", dst, static_cast<typename S::ActualT>(value), mask, asmvm::merging<Mode>());
}

template <class T = DefaultType, HighLowPart Lane = HighLowPart::LOWEST, ASMVM_MERGE, class S>
ASMVM_INLINE void Duplicate(S& dst, S& src, MaskReg& mask) {
    const auto last = asmvm::only_if<Lane == HighLowPart::HIGHEST>(asmvm::option("lane", asmvm::Word{"highest"}));
    asmvm::instruction("RDUP", dst, src, mask, asmvm::merging<Mode>(), last);
}

template <class T = DefaultType, IndexOrder Order = IndexOrder::INCREASE_ORDER, class U, class S>
ASMVM_INLINE void Arange(S& dst, U start) {
    const auto first = static_cast<typename S::ActualT>(start);
    constexpr auto order = asmvm::word_for<Order>("up", "down");
    if constexpr (asmvm::is_pair<S>) {
        constexpr int falls = Order == IndexOrder::DECREASE_ORDER;
        asmvm::instruction("RARANGE", asmvm::half_of<falls>(dst), first, order);
        asmvm::instruction("RARANGE", asmvm::half_of<!falls>(dst), first + asmvm::VECTOR_BYTES / 8, order);
    } else {
        asmvm::instruction("RARANGE", dst, first, order);
    }
}

template <class T = DefaultType, class U = DefaultType, class S, class V>
ASMVM_INLINE void Gather(S& dst, S& src, V& indices) { asmvm::instruction("RPERMUTE", dst, src, indices); }

template <class T = DefaultType, class U = DefaultType, HistogramsBinType Half, HistogramsType Kind, class S, class V>
ASMVM_INLINE void Histograms(V& dst, S& src, MaskReg& mask) {
    using asmvm::word_for;
    asmvm::instruction("RHISTOGRAM", dst, src, mask, word_for<Half>("low", "high"), word_for<Kind>("frequency", "cumulative"));
}

template <ReduceType Kind = ReduceType::SUM, class T = DefaultType, class U = DefaultType, ASMVM_MERGE, class S, class V>
ASMVM_INLINE void Reduce(S& dst, const V& src, const MaskReg& mask) {
    constexpr asmvm::Word kind{Kind == ReduceType::SUM ? "sum" : Kind == ReduceType::MAX ? "max" : "min"};
    asmvm::instruction("RREDUCE", dst, src, mask, kind, asmvm::merging<Mode>());
}

template <ReduceType Kind = ReduceType::SUM, class T = DefaultType, class U = DefaultType, ASMVM_MERGE, class S, class V>
ASMVM_INLINE void ReduceDataBlock(S& dst, const V& src, const MaskReg& mask) {
    constexpr asmvm::Word kind{Kind == ReduceType::SUM ? "sum" : Kind == ReduceType::MAX ? "max" : "min"};
    asmvm::instruction("RREDUCE_BLOCK", dst, src, mask, kind, asmvm::merging<Mode>());
}

template <ReduceType Kind, class T, MaskMergeMode Mode, class U>
ASMVM_INLINE void ReduceDataBlock(U& dst, const U& src, const MaskReg& mask) { ReduceDataBlock<Kind, T, T, Mode>(dst, src, mask); }

template <PairReduce = PairReduce::SUM, class T = DefaultType, ASMVM_MERGE, class U>
ASMVM_INLINE void PairReduceElem(U& dst, const U& src, const MaskReg& mask) {
    asmvm::instruction("RREDUCE_PAIR", dst, src, mask, asmvm::merging<Mode>());
}

// An older name, as are the other reductions below.
template <class T = DefaultType, class U = DefaultType, ASMVM_MERGE, class S, class V>
ASMVM_INLINE void ReduceSum(S& dst, const V& src, const MaskReg& mask) { Reduce<ReduceType::SUM, T, U, Mode>(dst, src, mask); }

#define ASMVM_REDUCE(name, ...)                            \
    template <class T = DefaultType, ASMVM_MERGE, class U> \
    ASMVM_INLINE void name(U& dst, const U& src, const MaskReg& mask) { __VA_ARGS__(dst, src, mask); }
#define ASMVM_MOVE(name)                                                                   \
    template <class T = DefaultType, class U>                                              \
    ASMVM_INLINE void name(U& dst, U& src) { dst = src; }                                  \
    template <class T = DefaultType, MaskMergeMode Mode = MaskMergeMode::MERGING, class U> \
    ASMVM_INLINE void name(U& dst, U& src, const MaskReg& mask) { asmvm::by_lane("RMOV", dst, src, mask, asmvm::merging<Mode>()); }
#define ASMVM_SHUFFLE(name, mnemonic)         \
    template <class T = DefaultType, class U> \
    ASMVM_INLINE void name(U& first, U& second, U& a, U& b) { asmvm::instruction(mnemonic, first, second, a, b); }
#define ASMVM_RESIZE(name, mnemonic)                                                                                  \
    template <class T = DefaultType, class U = DefaultType, HighLowPart Part = HighLowPart::LOWEST, class S, class V> \
    ASMVM_INLINE void name(S& dst, V& src) { asmvm::instruction(mnemonic, dst, src, asmvm::word_for<Part>("low", "high")); }
// With STORE_REG, the number of bytes waits for a StoreUnAlign. It is kept plus one, so that 0 means none.
#define ASMVM_SQUEEZE(name)                                                                                    \
    template <class T = DefaultType, GatherMaskMode Store = GatherMaskMode::NO_STORE_REG, class U>             \
    ASMVM_INLINE void name(U& dst, U& src, MaskReg& mask) {                                                    \
        asmvm::instruction("RSQUEEZE", dst, src, mask);                                                        \
        if constexpr (Store == GatherMaskMode::STORE_REG) {                                                    \
            asmvm_assert(!asmvm_recall("squeezed"), "a Squeeze with STORE_REG must take turns with StoreUnAlign"); \
            asmvm_begin("RMASK_COUNT");                                                                        \
            asmvm::put(asmvm::for_lanes<typename U::ActualT>(mask));                                           \
            asmvm_keep("squeezed", asmvm_end_with_result("i64") * sizeof(typename U::ActualT) + 1);            \
        }                                                                                                      \
    }
#define ASMVM_UNSQUEEZE(name)                 \
    template <class T = DefaultType, class U> \
    ASMVM_INLINE void name(U& dst, MaskReg& mask) { asmvm::instruction("RUNSQUEEZE", dst, mask); }

ASMVM_REDUCE(ReduceMax, Reduce<ReduceType::MAX, T, T, Mode>)
ASMVM_REDUCE(ReduceMin, Reduce<ReduceType::MIN, T, T, Mode>)
ASMVM_REDUCE(ReduceSumWithDataBlock, ReduceDataBlock<ReduceType::SUM, T, Mode>)
ASMVM_REDUCE(ReduceMaxWithDataBlock, ReduceDataBlock<ReduceType::MAX, T, Mode>)
ASMVM_REDUCE(ReduceMinWithDataBlock, ReduceDataBlock<ReduceType::MIN, T, Mode>)
ASMVM_REDUCE(PairReduceSum, PairReduceElem<PairReduce::SUM, T, Mode>)
ASMVM_BOTH_NAMES(ASMVM_MOVE, Move, Copy)
ASMVM_SHUFFLE(Interleave, "RINTLV") ASMVM_SHUFFLE(DeInterleave, "RDINTLV")
ASMVM_RESIZE(Pack, "RPACK") ASMVM_RESIZE(UnPack, "RUNPACK")
ASMVM_BOTH_NAMES(ASMVM_SQUEEZE, Squeeze, GatherMask)
ASMVM_BOTH_NAMES(ASMVM_UNSQUEEZE, Unsqueeze, PrefixSum)

#undef ASMVM_MERGE
#undef ASMVM_REDUCE
#undef ASMVM_MOVE
#undef ASMVM_SHUFFLE
#undef ASMVM_RESIZE
#undef ASMVM_SQUEEZE
#undef ASMVM_UNSQUEEZE

}  // namespace AscendC::Reg
