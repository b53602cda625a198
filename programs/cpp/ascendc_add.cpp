// Add two vectors in Ascend C, through double-buffered queues.
#include "kernel_operator.h"

using namespace AscendC;

constexpr uint32_t TILE = 256, BUFFERS = 2;

class Adder {
public:
    __aicore__ inline Adder(TPipe& pipe, __gm__ float* z, __gm__ float* x, __gm__ float* y) {
        z_global.SetGlobalBuffer(z);
        x_global.SetGlobalBuffer(x);
        y_global.SetGlobalBuffer(y);
        pipe.InitBuffer(xs, BUFFERS, TILE * sizeof(float));
        pipe.InitBuffer(ys, BUFFERS, TILE * sizeof(float));
        pipe.InitBuffer(zs, BUFFERS, TILE * sizeof(float));
    }

    __aicore__ inline void copy_in(uint32_t start) {
        LocalTensor<float> a = xs.AllocTensor<float>();
        LocalTensor<float> b = ys.AllocTensor<float>();
        DataCopy(a, x_global[start], TILE);
        DataCopy(b, y_global[start], TILE);
        xs.EnQue(a);
        ys.EnQue(b);
    }

    __aicore__ inline void compute() {
        LocalTensor<float> a = xs.DeQue<float>();
        LocalTensor<float> b = ys.DeQue<float>();
        LocalTensor<float> c = zs.AllocTensor<float>();
        Add(c, a, b, TILE);
        zs.EnQue(c);
        xs.FreeTensor(a);
        ys.FreeTensor(b);
    }

    __aicore__ inline void copy_out(uint32_t start) {
        LocalTensor<float> c = zs.DeQue<float>();
        DataCopy(z_global[start], c, TILE);
        zs.FreeTensor(c);
    }

private:
    GlobalTensor<float> z_global, x_global, y_global;
    TQue<TPosition::VECIN, 1> xs, ys;
    TQue<TPosition::VECOUT, 1> zs;
};

extern "C" __global__ __vector__ void add(__gm__ float* z, __gm__ float* x, __gm__ float* y, uint32_t tiles) {
    TPipe pipe;
    Adder adder(pipe, z, x, y);
    for (uint32_t tile = GetBlockIdx(); tile < tiles; tile += GetBlockNum()) {
        adder.copy_in(tile * TILE);
        adder.compute();
        adder.copy_out(tile * TILE);
    }
}
