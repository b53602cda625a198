// Add two matrices with double buffering, so that loading, adding and storing overlap.
//
// Each operand has two tiles, and a tile's number is also the event id that guards it.
#include <pto/pto-inst.hpp>
using namespace pto;

#ifndef T
#define T float
#endif

constexpr int BAND = 16, COLS = 64;

using Band = Tile<TileType::Vec, T, BAND, COLS>;
using Rows = GlobalTensor<T, Shape<1, 1, 1, BAND, COLS>, Stride<1, 1, 1, COLS, 1>>;

__global__ AICORE void add(__gm__ T* z, __gm__ T* x, __gm__ T* y, int bands) {
    constexpr int BYTES = BAND * COLS * sizeof(T);
    Band left[2], right[2], sum[2];
    for (int slot = 0; slot < 2; ++slot) {
        TASSIGN(left[slot], slot * BYTES);
        TASSIGN(right[slot], (2 + slot) * BYTES);
        TASSIGN(sum[slot], (4 + slot) * BYTES);
        set_flag(PIPE_V, PIPE_MTE2, (event_t)slot);  // both slots start free
        set_flag(PIPE_MTE3, PIPE_V, (event_t)slot);
    }

    for (int i = 0; i < bands; ++i) {
        int slot = i % 2, start = i * BAND * COLS;
        event_t id = (event_t)slot;
        Rows xRows(x + start), yRows(y + start), zRows(z + start);

        wait_flag(PIPE_V, PIPE_MTE2, id);  // the add of two trips ago has read this slot
        TLOAD(left[slot], xRows);
        TLOAD(right[slot], yRows);
        set_flag(PIPE_MTE2, PIPE_V, id);

        wait_flag(PIPE_MTE2, PIPE_V, id);  // the inputs have arrived
        wait_flag(PIPE_MTE3, PIPE_V, id);  // the sum of two trips ago has left
        TADD(sum[slot], left[slot], right[slot]);
        set_flag(PIPE_V, PIPE_MTE2, id);
        set_flag(PIPE_V, PIPE_MTE3, id);

        wait_flag(PIPE_V, PIPE_MTE3, id);  // the sum is ready
        TSTORE(zRows, sum[slot]);
        set_flag(PIPE_MTE3, PIPE_V, id);
    }

    // A flag that is left up would satisfy a wait in the next kernel.
    for (int slot = 0; slot < 2; ++slot) {
        wait_flag(PIPE_V, PIPE_MTE2, (event_t)slot);
        wait_flag(PIPE_MTE3, PIPE_V, (event_t)slot);
    }
}
