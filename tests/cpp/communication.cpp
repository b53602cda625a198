// Kernels for test_cpp_devices.py. Each device has six rows in `x`.
#include <pto/comm/pto_comm_inst.hpp>

using namespace pto;

struct Context {
    uint64_t workspace, workspace_size;
    uint32_t rankId, rankNum;
    uint64_t window_size, windowsIn[64];
};

using Matrix = GlobalTensor<float, Shape<1, 1, 1, DYNAMIC, 24>, Stride<1, 1, 1, 24, 1>>;
using Stage = Tile<TileType::Vec, float, 4, 16, BLayout::RowMajor, DYNAMIC, DYNAMIC>;

template <class T>
AICORE T* on(Context* context, int peer, T* local) {
    return (T*)(context->windowsIn[peer] + ((uint64_t)local - context->windowsIn[context->rankId]));
}

// Each device sends to the next, which copies what it gets to rows 6 to 11.
__global__ AICORE void ring(float* x, float* y, int32_t* ready, uint8_t* opaque, uint8_t* workspace, int how) {
    Context* context = (Context*)opaque;
    const int next = (context->rankId + 1) % context->rankNum;
    Stage a(4, 16), b(4, 16);
    TASSIGN(a, 0), TASSIGN(b, 256);
    Matrix mine(x, 6), theirs(on(context, next, y), 6), arrived(y, 6), kept(y + 6 * 24, 6);
    if (how < 2) {
        comm::TPUT(theirs, mine, a);
        if (how == 0) pipe_barrier(PIPE_ALL);
    } else {
        GlobalTensor<float, Shape<1, 1, 1, 1, 144>, Stride<144, 144, 144, 144, 1>> from(x), to(theirs.data());
        comm::AsyncSession session;
        if (!comm::BuildAsyncSession(a, workspace, session)) return;
        const comm::AsyncEvent event = comm::TPUT_ASYNC(to, from, session);
        if (how == 2) while (!event.Test(session)) {}
    }
    comm::Signal told(on(context, next, ready)), heard(ready);
    comm::TNOTIFY(told, 1, comm::NotifyOp::AtomicAdd);
    if (how == 2) while (!comm::TTEST(heard, 1, comm::WaitCmp::GE)) {}
    else comm::TWAIT(heard, 1, comm::WaitCmp::EQ);
    comm::TGET(kept, arrived, b);
}

// Device 1 is the root. The results lie in the window, which no parameter leads to.
__global__ AICORE void collectives(float* x, Context* context) {
    if (context->rankId != 1) return;
    const int count = context->rankNum;
    Matrix inputs[8], copies[8], shares[8];
    for (int rank = 0; rank < count; ++rank) {
        float* window = (float*)context->windowsIn[rank];
        inputs[rank] = Matrix(on(context, rank, x), 6);
        copies[rank] = Matrix(window, 6), shares[rank] = Matrix(window + 6 * 24, 2);
    }
    float* window = (float*)context->windowsIn[1];
    Matrix mine(x, 6), total(window + 8 * 24, 6), all(window + 14 * 24, 6 * count);
    comm::ParallelGroup<Matrix> from(inputs, count, 1), to(copies, count, 1), among(shares, count, 1);
    Stage a(4, 16), b(4, 16), c(4, 16);
    TASSIGN(a, 0), TASSIGN(b, 256), TASSIGN(c, 512);
    comm::TREDUCE(from, total, a, b, c, comm::ReduceOp::Sum);
    a.SetValidShape(4, 16);
    comm::TBROADCAST(to, mine, a);
    a.SetValidShape(4, 16);
    comm::TSCATTER(among, mine, a);
    a.SetValidShape(4, 16);
    comm::TGATHER(from, all, a, b);
}
