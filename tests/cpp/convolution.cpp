// A 3 by 3 convolution of a map of 4 by 4 pixels, from 16 channels to 16, and a barrier through a counter.
#include <pto/pto-inst.hpp>
using namespace pto;

__global__ AICORE void convolve(__gm__ float* out, __gm__ half* image, __gm__ half* weights) {
    ConvTile<TileType::Mat, half, 256, Layout::NC1HWC0, ConvTileShape<1, 1, 4, 4, 16>> map;
    ConvTile<TileType::Mat, half, 2304, Layout::FRACTAL_Z, ConvTileShape<1, 3, 3, 16, 16>> filters;
    GlobalTensor<half, Shape<1, 1, 4, 4, 16>, Stride<256, 256, 64, 16, 1>, Layout::NC1HWC0> pixels(image);
    GlobalTensor<half, Shape<1, 3, 3, 16, 16>, Stride<2304, 768, 256, 16, 1>, Layout::FRACTAL_Z> taps(weights);
    GlobalTensor<float, Shape<1, 2, 4, 4, 8>, Stride<256, 128, 32, 8, 1>, Layout::NC1HWC0> result(out);
    // No routine here goes by their declared shapes, though `left` would not even fit its memory.
    TileLeft<half, 256, 288, 16, 144> left;
    TileRight<half, 288, 32, 144, 16> right;
    TileAcc<float, 16, 16> sums;
    TASSIGN(map, 0), TASSIGN(filters, 512), TASSIGN(left, 0), TASSIGN(right, 0), TASSIGN(sums, 0);

    const uint8_t pads[] = {1, 1, 1, 1};
    map.SetFmapH(4), map.SetFmapW(4), map.SetFilterH(3), map.SetFilterW(3), map.SetChannelSize(16);
    map.SetPadListArray(pads), map.SetDstStride(1);
    TLOAD(map, pixels);
    TLOAD(filters, taps);
    PtoSetWaitFlag<PIPE_MTE2, PIPE_MTE1>();
    TIMG2COL<decltype(left), decltype(map), SetFmatrixMode::FMATRIX_B_AUTO>(left, map);
    TMOV(right, filters);
    PtoSetWaitFlag<PIPE_MTE1, PIPE_M>();
    TMATMUL(sums, left, right);
    PtoSetWaitFlag<PIPE_M, PIPE_FIX>();
    TSTORE(result, sums);
}

// Twice, each block passes its row to the one before it.
__global__ AICORE void rotate(__gm__ int32_t* rows, __gm__ int32_t* arrivals) {
    using Row = GlobalTensor<int32_t, Shape<1, 1, 1, 1, 16>, Stride<16, 16, 16, 16, 1>>;
    Row own(rows + 16 * get_block_idx()), next(rows + 16 * ((get_block_idx() + 1) % get_block_num())), counter(arrivals);
    Tile<TileType::Vec, int32_t, 1, 16> row;
    TASSIGN(row, 0);
    for (int round = 0; round < 2; ++round) {
        TLOAD(row, next);
        SYNCALL<SyncAllMode::Soft>(counter);
        TSTORE(own, row);
        SYNCALL<SyncAllMode::Soft>(counter);
    }
}
