// An address is counted in elements and not in bytes, so one tile lies over another.
#include <pto/pto-inst.hpp>
using namespace pto;

using Band = Tile<TileType::Vec, float, 8, 64>;
using Rows = GlobalTensor<float, Shape<1, 1, 1, 8, 64>, Stride<1, 1, 1, 64, 1>>;

__global__ AICORE void add(__gm__ float* z, __gm__ float* x, __gm__ float* y) {
    Band left, right, sum;
    TASSIGN(left, 0);
    TASSIGN(right, 8 * 64);
    TASSIGN(sum, 0x1000);
    Rows xRows(x), yRows(y), zRows(z);
    TLOAD(left, xRows);
    pipe_barrier(PIPE_MTE2);
    TLOAD(right, yRows);  // ;! clobbered
    set_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);
    wait_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);
    TADD(sum, left, right);  // ;! clobbered
    set_flag(PIPE_V, PIPE_MTE3, EVENT_ID0);
    wait_flag(PIPE_V, PIPE_MTE3, EVENT_ID0);
    TSTORE(zRows, sum);
}
