// Multiply two matrices of half on the cube unit, in Ascend C.
#include "kernel_operator.h"

using namespace AscendC;

constexpr uint16_t M = 32, K = 128, N = 48, STEP = 64;

template <HardEvent Event>
__aicore__ inline void handoff() {
    SetFlag<Event>(EVENT_ID0);
    WaitFlag<Event>(EVENT_ID0);
}

// Read as an image of one row under a filter of 1 x 1, a matrix in L1 reaches L0 in the layout that this chip wants.
__aicore__ inline void load(const LocalTensor<half>& factor, const LocalTensor<half>& staged, uint16_t rows, uint16_t columns,
                            bool is_right) {
    LoadData3DParamsV2<half> params;
    params.l1H = 1;
    params.l1W = params.mExtension = rows;
    params.channelSize = params.kExtension = columns;
    params.enTranspose = is_right;
    LoadData(factor, staged, params);
}

extern "C" __global__ __cube__ void matmul(__gm__ float* c, __gm__ half* a, __gm__ half* b) {
    GlobalTensor<half> a_global, b_global;
    GlobalTensor<float> c_global;
    a_global.SetGlobalBuffer(a, M * K);
    b_global.SetGlobalBuffer(b, K * N);
    c_global.SetGlobalBuffer(c, M * N);
    LocalTensor<half> a_staged(TPosition::A1, 0, M * STEP), b_staged(TPosition::B1, M * STEP * sizeof(half), STEP * N);
    LocalTensor<half> left(TPosition::A2, 0, M * STEP), right(TPosition::B2, 0, STEP * N);
    LocalTensor<float> product(TPosition::CO1, 0, M * N);

    for (int depth = 0; depth < K; depth += STEP) {
        DataCopy(a_staged, a_global[depth], Nd2NzParams{1, M, STEP, 0, K, M, 1, 0});
        DataCopy(b_staged, b_global[depth * N], Nd2NzParams{1, STEP, N, 0, N, STEP, 1, 0});
        handoff<HardEvent::MTE2_MTE1>();

        load(left, a_staged, M, STEP, false);
        load(right, b_staged, STEP, N, true);
        handoff<HardEvent::MTE1_MTE2>();
        handoff<HardEvent::MTE1_M>();

        Mmad(product, left, right, {M, N, STEP, 0, false, depth == 0});
        handoff<HardEvent::M_MTE1>();
    }
    handoff<HardEvent::M_FIX>();
    Fixpipe(c_global, product, FixpipeParamsV220(N, M, M, N, false));
}
