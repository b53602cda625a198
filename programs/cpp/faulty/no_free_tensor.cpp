// A queue runs out of buffers, because a FreeTensor is missing.
#include "kernel_operator.h"

using namespace AscendC;

constexpr uint32_t TILE = 256;

extern "C" __global__ __vector__ void magnitude(__gm__ float* y, __gm__ float* x) {
    GlobalTensor<float> y_global, x_global;
    y_global.SetGlobalBuffer(y);
    x_global.SetGlobalBuffer(x);
    TPipe pipe;
    TQue<TPosition::VECIN, 1> xs;
    TQue<TPosition::VECOUT, 1> ys;
    pipe.InitBuffer(xs, 2, TILE * sizeof(float));
    pipe.InitBuffer(ys, 2, TILE * sizeof(float));

    for (uint32_t start = 0; start < 4 * TILE; start += TILE) {
        LocalTensor<float> a = xs.AllocTensor<float>();  // ;! queue
        DataCopy(a, x_global[start], TILE);
        xs.EnQue(a);

        a = xs.DeQue<float>();
        LocalTensor<float> b = ys.AllocTensor<float>();
        Abs(b, a, TILE);
        ys.EnQue(b);

        b = ys.DeQue<float>();
        DataCopy(y_global[start], b, TILE);
        ys.FreeTensor(b);
    }
}
