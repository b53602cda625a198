#include <pto/pto-inst.hpp>
using namespace pto;

using Row = Tile<TileType::Vec, float, 1, 64>;
using Span = GlobalTensor<float, Shape<1, 1, 1, 1, 64>, Stride<1, 1, 1, 64, 1>>;

// In scaling.cpp.
AICORE void multiply(Row& row, float factor);

// Each block scales one row.
template <bool Guarded>
__global__ AICORE void scale(__gm__ float* z, __gm__ float* x, float factor, int) {
    Row row;
    TASSIGN(row, 0);
    Span from(x + 64 * get_block_idx()), to(z + 64 * get_block_idx());
    TLOAD(row, from);
    set_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);
    wait_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);
    multiply(row, factor);
    if (Guarded) {
        set_flag(PIPE_V, PIPE_MTE3, EVENT_ID0);
        wait_flag(PIPE_V, PIPE_MTE3, EVENT_ID0);
    }
    TSTORE(to, row);
}

void launch(float* z, float* x, int rows, void* stream, bool guarded) {
    if (guarded) scale<true><<<rows, nullptr, stream>>>(z, x, 2.5f, 0);
    else scale<false><<<rows, nullptr, stream>>>(z, x, 2.5f, 0);
}
