#pragma once

#define PTO_ASSERT(condition, message) ((void)0)

#ifndef TINY_STEP
#define TINY_STEP 1
#endif

namespace tiny {

template <typename T> struct remove_gm { using type = T; };
template <typename T> struct remove_gm<__gm__ T> { using type = T; };

template <int Length, class Element_ = float, int Rows_ = 1, int Cols_ = Length>
struct Row {
    static constexpr int Loc = 0, BLOCKS = Length / 8;
    using TileDType = __ubuf__ float*;
    AICORE void assignData(TileDType data) { data_ = data; }
    TileDType data_;
};

template <int Length>
AICORE void Place(Row<Length>& row, uintptr_t address) {
    static_assert(Length % 8 == 0, "a row is whole blocks");
    row.assignData(reinterpret_cast<__ubuf__ float*>(address));
}

template <int Length>
AICORE void Load(Row<Length>& row, __gm__ float* from, int blocks = Length / 8) {
    PTO_ASSERT(blocks == row.BLOCKS, "the row is loaded in part");
    PTO_ASSERT(row.absent(), "a release build never compiles this");
    copy_gm_to_ubuf(row.data_, from, 0, 1, blocks, 0, 0);
}

// It skips TINY_STEP blocks, which nothing in asmvm's headers does.
template <int Length>
AICORE void StoreRest(__gm__ float* to, Row<Length>& row, int blocks = Length / 8) {
    __asm__ __volatile__("" ::: "memory");
    copy_ubuf_to_gm(to, row.data_ + 8 * TINY_STEP, 0, 1, blocks - TINY_STEP, 0, 0);
}

enum class TileSplitAxis { TILE_NO_SPLIT, TILE_UP_DOWN };

template <int Length>
AICORE void TSTORE_IMPL(__gm__ float* to, Row<Length>& row) {
    copy_ubuf_to_gm_align_b32(to, row.data_, 0, 1, 4 * Length, 0, 0, 0, 0);
}

template <TileSplitAxis Split, int Length>
AICORE void pushVec2GMFiFo(__gm__ float* globalData, Row<Length>& tile) {
    TSTORE_IMPL(globalData, tile);
}

}  // namespace tiny
