// A kernel with its host program, for `asmvm exec`.
//
// With `-D HASTY` the store does not wait. The program's own comparison still passes, and asmvm's does not.
#include <acl/acl.h>

#include <cstdio>
#include <pto/pto-inst.hpp>
#include <vector>
using namespace pto;

constexpr int BLOCKS = 2, ROWS = 8, COLS = 64, COUNT = BLOCKS * ROWS * COLS;

__global__ AICORE void scale(__gm__ float* z, __gm__ float* x, float factor) {
    using Rows = GlobalTensor<float, Shape<1, 1, 1, ROWS, COLS>, Stride<1, 1, 1, COLS, 1>>;
    int start = get_block_idx() * ROWS * COLS;
    Rows from(x + start), to(z + start);
    Tile<TileType::Vec, float, ROWS, COLS> band;
    TASSIGN(band, 0x0);

    TLOAD(band, from);
    set_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);
    wait_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);
    TMULS(band, band, factor);
#ifndef HASTY
    set_flag(PIPE_V, PIPE_MTE3, EVENT_ID0);
    wait_flag(PIPE_V, PIPE_MTE3, EVENT_ID0);
#endif
    TSTORE(to, band);
}

int main() {
    constexpr size_t BYTES = COUNT * sizeof(float);
    std::vector<float> x(COUNT), z(COUNT);
    for (int i = 0; i < COUNT; ++i) x[i] = i;

    aclrtStream stream;
    float *xDevice, *zDevice;
    aclInit(nullptr);
    aclrtSetDevice(0);
    aclrtCreateStream(&stream);
    aclrtMalloc((void**)&xDevice, BYTES, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMalloc((void**)&zDevice, BYTES, ACL_MEM_MALLOC_HUGE_FIRST);

    aclrtMemcpy(xDevice, BYTES, x.data(), BYTES, ACL_MEMCPY_HOST_TO_DEVICE);
    scale<<<BLOCKS, nullptr, stream>>>(zDevice, xDevice, 0.5f);
    aclrtSynchronizeStream(stream);
    aclrtMemcpy(z.data(), BYTES, zDevice, BYTES, ACL_MEMCPY_DEVICE_TO_HOST);

    aclrtFree(xDevice);
    aclrtFree(zDevice);
    aclrtDestroyStream(stream);
    aclrtResetDevice(0);
    aclFinalize();

    int wrong = 0;
    for (int i = 0; i < COUNT; ++i) wrong += z[i] != 0.5f * x[i];
    std::printf("%d wrong of %d\n", wrong, COUNT);
    return wrong != 0;
}
