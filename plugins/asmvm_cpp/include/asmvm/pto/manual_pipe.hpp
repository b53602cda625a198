// TMPipe: a ring between two types of tile, whose kernel chooses each slot, and when to wait and to signal.
#pragma once

#include <asmvm/pto/pipes.hpp>

namespace pto {

enum class FIFOType : uint8_t { GM_FIFO, VEC_FIFO, MAT_FIFO, CTRL_FIFO };
enum class VecCubeRatio : uint8_t { V1C1_VEC0, V1C1_VEC1, V2C1_VECS };

template <uint8_t FlagID, FIFOType Where, uint8_t Depth, uint8_t Period, class Sent, class Received, bool UsesUnitFlag = false,
          uint8_t LocalDepth = 2, VecCubeRatio Ratio = VecCubeRatio::V2C1_VECS>
struct TMPipe {
    using Element = typename Received::DType;
    struct DataFiFo {
        static constexpr int fifoDepth = Depth, fifoPeriod = Period, localFiFoDepth = LocalDepth;
        static constexpr FIFOType fifoType = Where;
    };
    static constexpr bool is_c2v = Sent::Loc == TileType::Acc, is_v2c = !is_c2v, is_direct = Where != FIFOType::GM_FIFO;
    static constexpr bool produces = is_c2v ? asmvm::ON_CUBE : asmvm::ON_VECTOR, consumes = is_c2v ? asmvm::ON_VECTOR : asmvm::ON_CUBE;
    static_assert(FlagID + 1 < 16, "a TMPipe takes two ids, and the last id is 15");

    // The tile of the cube core, and that of a vector core. In global memory a slot is a row of the former.
    using Whole = std::conditional_t<is_c2v, Sent, Received>;
    using Part = std::conditional_t<is_c2v, Received, Sent>;
    static constexpr int panels = Part::Cols / Whole::Cols;
    static constexpr bool is_split = Ratio == VecCubeRatio::V2C1_VECS, by_rows = Part::Rows != Whole::Rows;
    static_assert(!is_direct || by_rows + (Part::Cols != Whole::Cols) == is_split,
                  "with two vector cores the tiles differ in either rows or columns, and with one in neither");

    asmvm::Producer<produces, FlagID> prod;
    asmvm::Consumer<consumes, is_direct, FlagID> cons;
    Element* slots = nullptr;
    long long local_start;

    ASMVM_INLINE explicit TMPipe(Element* in_global_memory, uint32_t on_chip) : slots(in_global_memory), local_start(on_chip) {
        if constexpr (!asmvm::HAS_DIRECT_PATHS || Where == FIFOType::CTRL_FIFO) asmvm_not_modelled("this kind of TMPipe");
        else cons.free();
    }
    ASMVM_INLINE explicit TMPipe(uint32_t on_chip) : TMPipe(nullptr, on_chip) {}
    ASMVM_INLINE ~TMPipe() { prod.allocate(); }

    ASMVM_INLINE void fill(Sent& tile) {
        if constexpr (!is_direct) {
            copy<false>(tile, prod);
        } else if constexpr (is_c2v) {
            constexpr int rows = Sent::Rows / (1 + by_rows), columns = Sent::Cols / (1 + (is_split && !by_rows));
            constexpr auto mode = !is_split ? AccToVecMode::SingleModeVec0 : by_rows ? AccToVecMode::DualModeSplitM : AccToVecMode::DualModeSplitN;
            std::conditional_t<is_split, Tile<TileType::Vec, typename Sent::DType, rows, columns>, Received> slot;
            prod.place(slot, local_start + prod.tileIndex % Depth * rows * columns * sizeof(typename Sent::DType) + prod.entryOffset);
            TMOV<decltype(slot), Sent, mode>(slot, tile);
        } else {
            const int core = is_split ? get_subblockid() : 0;
            Received slot;
            prod.place(slot, local_start + prod.tileIndex % Depth * Received::Numel * sizeof(Element));
            TINSERT(slot, tile, by_rows * core * Received::Rows / 2, !by_rows * core * Sent::Cols);
        }
    }

    // With a direct path the kernel itself names the tile that lies in the slot.
    ASMVM_INLINE void fetch(Received& tile) {
        if constexpr (!is_direct) {
            if constexpr (LocalDepth > 0) TASSIGN(tile, local_start + cons.tileIndex % LocalDepth * Received::Numel * sizeof(Element));
            copy<true>(tile, cons);
            if (cons.isFree) cons.free();
        }
    }

private:
    template <bool IsLoad, class T>
    ASMVM_INLINE void copy(T& tile, const asmvm::RingEnd& end) {
        char* slot = reinterpret_cast<char*>(slots + size_t(end.tileIndex % Depth) * panels * Whole::Numel) + end.entryOffset;
        auto* first = reinterpret_cast<typename T::DType*>(slot);
        if constexpr (T::Loc == TileType::Vec) {
            for (int panel = 0; panel < panels; ++panel) {
                const auto part = asmvm::window(tile, 0, panel * Whole::Cols, T::Rows, Whole::Cols);
                const auto stored = asmvm::matrix(first + panel * Whole::Numel, T::Rows, Whole::Cols, Whole::Cols);
                if constexpr (IsLoad) asmvm::emit("TLOAD", part, stored);
                else asmvm::emit("TSTORE", stored, part);
            }
        } else {
            const auto stored = asmvm::matrix(first, T::Rows, T::Cols, T::Cols);
            if constexpr (IsLoad) asmvm::emit("TLOAD", tile, stored);
            else asmvm::emit("TSTORE", stored, tile, asmvm::phase<UsesUnitFlag ? STPhase::Final : STPhase::Unspecified>());
        }
    }
};

template <class T, class Pipe, asmvm::if_tiles<T> = 0, class... Events>
PTO_INST RecordEvent TPUSH(T& tile, Pipe& pipe, Events&... events) {
    TSYNC(events...);
    if (pipe.prod.isAllocate) pipe.prod.allocate();
    pipe.fill(tile);
    if (pipe.prod.isRecord) pipe.prod.record();
    return {};
}

template <class T, class Pipe, asmvm::if_tiles<T> = 0, class... Events>
PTO_INST RecordEvent TPOP(T& tile, Pipe& pipe, Events&... events) {
    TSYNC(events...);
    if (pipe.cons.isWait) pipe.cons.wait();
    pipe.fetch(tile);
    return {};
}

}  // namespace pto
