// Kernels for test_cpp_intrinsics.py.
#include <pto/pto-inst.hpp>

using namespace pto;

template <class T, int R, int C>
using Dense = GlobalTensor<T, TileShape2D<T, R, C>, BaseShape2D<T, R, C>>;
template <TileType Where, int R, int C, int Bytes = 512>
using Fractals = Tile<Where, float, R, C, BLayout::ColMajor, R, C, SLayout::RowMajor, Bytes>;

__global__ AICORE void bursts(__gm__ float* y, __gm__ float* x) {
#ifdef __DAV_VEC__
    auto* rows = (__ubuf__ float*)0x100;
    copy_gm_to_ubuf(rows, x, 0, 4, 1, 1, 2);
    pipe_barrier(PIPE_ALL);
    copy_ubuf_to_gm(y, rows, 0, 4, 1, 2, 0);
    copy_ubuf_to_gm_align_v2(y + 32, rows, 0, 4, 12, 0, 32, 96);
#endif
}

__global__ AICORE void gathered(__gm__ float* y, __gm__ float* x, __gm__ int* rows) {
#ifdef __DAV_CUBE__
    Fractals<TileType::Mat, 16, 16> chosen;
    TASSIGN(chosen, 0);
    Dense<float, 32, 16> table(x);
    Dense<int, 1, 16> indices(rows);
    MGATHER<Coalesce::Row, GatherOOB::Zero>(chosen, table, indices);
    auto* filled = (__cbuf__ uint32_t*)0x1000;
    create_cbuf_matrix(filled, 1LL << 32 | 1 << 16 | 2, 0x3f800000);
    create_cbuf_matrix(filled + 8, 1 << 16 | 1, 0x40000000);
    pipe_barrier(PIPE_ALL);
    copy_cbuf_to_gm(y, chosen.data(), 0, 1, 32, 0, 0);
    copy_cbuf_to_gm(y + 256, filled, 0, 1, 3, 0, 0);
#endif
}

__global__ AICORE void wide(__gm__ float* y, __gm__ float* a, __gm__ float* b) {
    Fractals<TileType::Mat, 16, 16> first;
    Fractals<TileType::Mat, 16, 32> second;
    Fractals<TileType::Mat, 16, 32, 1024> staged;
    Tile<TileType::Vec, float, 1, 512> flat;
    TASSIGN(first, 0);
    TASSIGN(second, 0x1000);
    TASSIGN(staged, 0x2000);
    TASSIGN(flat, 0);
    Dense<float, 16, 16> firsts(a);
    Dense<float, 16, 32> seconds(b);
    // On a vector core these do nothing.
    TLOAD(first, firsts);
    TLOAD(second, seconds);
#ifdef __DAV_CUBE__
    TileLeft<float, 16, 16> left;
    TileRight<float, 16, 32> right;
    TileAcc<float, 16, 32> product;
    TASSIGN(left, 0);
    TASSIGN(right, 0);
    TASSIGN(product, 0);
    pipe_barrier(PIPE_ALL);
    TMOV(left, first);
    TMOV(right, second);
    pipe_barrier(PIPE_ALL);
    TMATMUL(product, left, right);
    pipe_barrier(PIPE_ALL);
    TMOV(staged, product);
    pipe_barrier(PIPE_ALL);
    copy_cbuf_to_ubuf(flat.data(), staged.data(), 1, 1, 64, 0, 0);
    set_intra_block(PIPE_MTE1, 16);
#else
    if (get_subblockid() == 1) {
        Dense<float, 1, 512> results(y);
        wait_intra_block(PIPE_MTE3, 0);
        TSTORE(results, flat);
    }
#endif
}

__global__ AICORE void swapped(__gm__ float* y) {
#ifdef __DAV_VEC__
    copy_gm_to_ubuf(y, (__ubuf__ float*)0x100, 0, 1, 1, 0, 0);
#endif
}
