// Softmax of each row: events, a shape that is known only at run time, and a function to step into.
#include <pto/pto-inst.hpp>
using namespace pto;

constexpr int BAND = 16, COLS = 128;

using Band = Tile<TileType::Vec, float, BAND, COLS, BLayout::RowMajor, DYNAMIC, COLS>;
using PerRow = Tile<TileType::Vec, float, BAND, 1, BLayout::ColMajor, DYNAMIC, 1>;
using RowsShape = Shape<1, 1, 1, DYNAMIC, COLS>;
using Rows = GlobalTensor<float, RowsShape, Stride<1, 1, 1, COLS, 1>>;

// On 2201 a vector instruction may start before the one ahead of it has finished.
AICORE inline void settle() {
#if __NPU_ARCH__ == 2201
    pipe_barrier(PIPE_V);
#endif
}

AICORE inline void normalise(Band& band, PerRow& perRow, Band& scratch) {
    TROWSUM(perRow, band, scratch);
    settle();
    TROWEXPANDDIV(band, band, perRow);
}

__global__ AICORE void softmax(__gm__ float* y, __gm__ float* x, int rows) {
    for (int row = 0; row < rows; row += BAND) {
        int height = rows - row < BAND ? rows - row : BAND;  // the last band may be short
        Band band(height), scratch(height);
        PerRow perRow(height);
        TASSIGN(band, 0x0);
        TASSIGN(scratch, 0x2000);
        TASSIGN(perRow, 0x4000);
        Rows from(x + row * COLS, RowsShape(height)), to(y + row * COLS, RowsShape(height));

        Event<Op::TLOAD, Op::TROWMAX> loaded;
        loaded = TLOAD(band, from);
        // With each row's maximum taken off, no exponential can overflow.
        TROWMAX(perRow, band, scratch, loaded);
        settle();
        TROWEXPANDSUB(band, band, perRow);
        settle();
        TEXP(band, band);
        settle();
        normalise(band, perRow, scratch);

        set_flag(PIPE_V, PIPE_MTE3, EVENT_ID0);
        wait_flag(PIPE_V, PIPE_MTE3, EVENT_ID0);
        TSTORE(to, band);
        set_flag(PIPE_MTE3, PIPE_MTE2, EVENT_ID0);  // the next load overwrites what this store reads
        wait_flag(PIPE_MTE3, PIPE_MTE2, EVENT_ID0);
    }
}
