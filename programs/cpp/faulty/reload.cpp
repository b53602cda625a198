// A load overwrites a tile that the store of the trip before may still be reading.
#include <pto/pto-inst.hpp>
using namespace pto;

using Band = Tile<TileType::Vec, float, 8, 64>;
using Rows = GlobalTensor<float, Shape<1, 1, 1, 8, 64>, Stride<1, 1, 1, 64, 1>>;

AICORE inline void fetch(Band& tile, __gm__ float* start) {
    Rows from(start);
    TLOAD(tile, from);  // ;! race
    set_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);
    wait_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);
}

__global__ AICORE void square(__gm__ float* z, __gm__ float* x) {
    Band band;
    TASSIGN(band, 0x0);
    for (int i = 0; i < 4; ++i) {
        fetch(band, x + i * 512);
        TMUL(band, band, band);
        set_flag(PIPE_V, PIPE_MTE3, EVENT_ID0);
        wait_flag(PIPE_V, PIPE_MTE3, EVENT_ID0);
        Rows to(z + i * 512);
        TSTORE(to, band);  // ;! race
    }
}
