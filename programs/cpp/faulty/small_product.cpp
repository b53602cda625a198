// Faulty: a small product adds to a sum that the one before may not have finished.
//
// The hardware orders two products only from ten fractals of result. -D FIXED mends it.
#include "kernel_operator.h"

using namespace AscendC;

extern "C" __global__ __cube__ void small_product(__gm__ float* c) {
    GlobalTensor<float> result;
    result.SetGlobalBuffer(c, 256);
    LocalTensor<half> left(TPosition::A2, 0, 256), right(TPosition::B2, 0, 256);
    LocalTensor<float> product(TPosition::CO1, 0, 256);

    Fill(left, {1, 1, 0, 2});
    Fill(right, {1, 1, 0, 3});
    SetFlag<HardEvent::MTE1_M>(EVENT_ID0);
    WaitFlag<HardEvent::MTE1_M>(EVENT_ID0);
    Mmad(product, left, right, {16, 16, 16, 0, false, true});   // ;! race
#ifdef FIXED
    PipeBarrier<PIPE_M>();
#endif
    Mmad(product, left, right, {16, 16, 16, 0, false, false});  // ;! race
    SetFlag<HardEvent::M_FIX>(EVENT_ID0);
    WaitFlag<HardEvent::M_FIX>(EVENT_ID0);
    Fixpipe(result, product, FixpipeParamsV220(16, 16, 16, 16, false));
}
