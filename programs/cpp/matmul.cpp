// Multiply two f16 matrices on the cube unit, accumulating along the shared dimension.
//
//     GM --MTE2--> L1 --MTE1--> L0A, L0B --M--> L0C --FIX--> GM
#include <pto/pto-inst.hpp>
using namespace pto;

constexpr int M = 64, K = 256, N = 32, DEPTH = 64;

template <typename Element, int Rows, int Cols, int RowStride>
using Part = GlobalTensor<Element, Shape<1, 1, 1, Rows, Cols>, Stride<1, 1, 1, RowStride, 1>>;

template <int Rows, int Cols>
using Staged = Tile<TileType::Mat, half, Rows, Cols, BLayout::ColMajor, Rows, Cols, SLayout::RowMajor>;

template <pipe_t From, pipe_t To>
AICORE inline void handOver() {
    set_flag(From, To, EVENT_ID0);
    wait_flag(From, To, EVENT_ID0);
}

__global__ AICORE void matmul(__gm__ float* c, __gm__ half* a, __gm__ half* b) {
    Staged<M, DEPTH> aStaged;
    Staged<DEPTH, N> bStaged;
    TileLeft<half, M, DEPTH> left;
    TileRight<half, DEPTH, N> right;
    TileAcc<float, M, N> product;
    TASSIGN(aStaged, 0x0);
    TASSIGN(bStaged, 0x2000);
    TASSIGN(left, 0x0);
    TASSIGN(right, 0x0);
    TASSIGN(product, 0x0);

    for (int depth = 0; depth < K; depth += DEPTH) {
        Part<half, M, DEPTH, K> aPart(a + depth);
        Part<half, DEPTH, N, N> bPart(b + depth * N);
        TLOAD(aStaged, aPart);
        TLOAD(bStaged, bPart);
        handOver<PIPE_MTE2, PIPE_MTE1>();

        TMOV(left, aStaged);
        TMOV(right, bStaged);
        handOver<PIPE_MTE1, PIPE_MTE2>();  // L1 is free: the next loads overlap this product
        handOver<PIPE_MTE1, PIPE_M>();

        if (depth == 0) {
            TMATMUL(product, left, right);
        } else {
            TMATMUL_ACC(product, product, left, right);
        }
        handOver<PIPE_M, PIPE_MTE1>();  // L0A and L0B are free
    }

    handOver<PIPE_M, PIPE_FIX>();
    Part<float, M, N, N> result(c);
    TSTORE(result, product);
}
