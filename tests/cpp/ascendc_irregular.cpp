#include "kernel_operator.h"

using namespace AscendC;

// Each part leaves its result in `y`, which is then stored whole.
extern "C" __global__ __vector__ void irregular(__gm__ float* x, __gm__ float* out) {
    GlobalTensor<float> from, to;
    from.SetGlobalBuffer(x), to.SetGlobalBuffer(out);
    LocalTensor<float> values(TPosition::VECCALC, 0, 160), y(TPosition::VECCALC, 1024, 768);
    LocalTensor<float> sorted(TPosition::VECCALC, 8192, 320), tmp(TPosition::VECCALC, 12288, 320);
    LocalTensor<int32_t> numbers(TPosition::VECCALC, 16384, 160);
    DataCopy(values, from, 160);
    Duplicate(y, 0.0f, 768);
    PipeBarrier<PIPE_ALL>();

    CreateVecIndex(numbers, 0, 160);
    Sort<float, true>(sorted, values, numbers.ReinterpretCast<uint32_t>(), tmp, 5);
    Extract(y, y[160].ReinterpretCast<uint32_t>(), sorted, 5);

    uint64_t kept, rows[16], columns[16];
    GatherMask(y[320], values, 2, true, 21, {1, 1, 8, 0}, kept);
    y.SetValue(336, float(int(kept)));

    for (int i = 0; i < 16; ++i) rows[i] = values[8 * (15 - i)].GetPhyAddr(), columns[i] = y[384 + 8 * i].GetPhyAddr();
    TransDataTo5HD<float>(columns, rows, {});

    const uint16_t lengths[] = {4, 8, 0, 0};
    uint32_t taken[4];
    MrgSort<float, true>(y[512], {sorted[8], sorted, sorted, sorted}, lengths, taken, 3, 1);
    y.SetValue(337, float(int(taken[0]))), y.SetValue(338, float(int(taken[1])));

    uint64_t lanes[] = {0b110, 0};
    CreateVecIndex(y[576], 0.5f, lanes, 2, 1, 1);
    CreateVecIndex(y[640], 7.0f, 12, 2, 1, 2);
    PipeBarrier<PIPE_ALL>();
    DataCopy(to, y, 768);
}
