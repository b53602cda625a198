// A write through a tile's pointer is work of the scalar pipe, and the store does not wait for it.
#include <pto/pto-inst.hpp>
using namespace pto;

__global__ AICORE void ramp(__gm__ int* z) {
    Tile<TileType::Vec, int, 1, 64> row;
    TASSIGN(row, 0x0);
    for (int i = 0; i < 64; ++i) {
        row.data()[i] = 3 * i;  // ;! race
    }
    GlobalTensor<int, Shape<1, 1, 1, 1, 64>, Stride<1, 1, 1, 64, 1>> to(z);
    TSTORE(to, row);  // ;! race
}
