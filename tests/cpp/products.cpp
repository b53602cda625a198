// c = a @ b, for matrices of 32 by 32, by several routes.
#include <pto/pto-inst.hpp>
using namespace pto;

template <class T, int Rows = 32, int Cols = 32>
using Matrix = GlobalTensor<T, Shape<1, 1, 1, Rows, Cols>, Stride<1, 1, 1, 32, 1>>;
using Staged = Tile<TileType::Mat, half, 32, 32, BLayout::ColMajor, 32, 32, SLayout::RowMajor>;
using Product = TileAcc<float, 32, 32>;

template <pipe_t From, pipe_t To>
AICORE inline void order() {
    set_flag(From, To, EVENT_ID0);
    wait_flag(From, To, EVENT_ID0);
}

// Steps through the depth in two halves.
template <class First>
AICORE inline void multiply(Product& product, First& a, Staged& b) {
    TileLeft<half, 32, 16> left;
    TileRight<half, 16, 32> right;
    TASSIGN(left, 0);
    TASSIGN(right, 0);
    TASSIGN(product, 0);
    for (int k = 0; k < 32; k += 16) {
        pipe_barrier(PIPE_ALL);
        TEXTRACT(left, a, 0, k);
        TEXTRACT(right, b, k, 0);
        order<PIPE_MTE1, PIPE_M>();
        if (k == 0) TMATMUL(product, left, right);
        else TMATMUL_ACC(product, product, left, right);
    }
    order<PIPE_M, PIPE_FIX>();
}

// The vector cores send bands of `a` to the cube core, which sends the products back.
template <TileSplitAxis Split>
AICORE inline void roundTrip(__gm__ float* c, __gm__ half* a, __gm__ half* b, __gm__ uint8_t* slots, int bands) {
    using Both = TPipe<0, Direction::DIR_BOTH, 32 * 32 * sizeof(float), 2>;
    Both pipe(slots, 0x2000, 0x2000);
#ifdef __DAV_CUBE__
    Staged left, right;
    Product product;
    Matrix<half> weights(b);
    TASSIGN(right, 0);
    TLOAD(right, weights);
    for (int i = 0; i < bands; ++i) {
        TPOP<Both, Staged, Split>(pipe, left);
        multiply(product, left, right);
        TFREE<Both, Split>(pipe);
        TPUSH<Both, Product, Split>(pipe, product);
    }
#endif
#ifdef __DAV_VEC__
    constexpr int rows = Split == TILE_UP_DOWN ? 16 : 32, cols = 48 - rows;
    using Part = Tile<TileType::Vec, half, rows, cols>;
    using Fractals = Tile<TileType::Vec, half, rows, cols, BLayout::ColMajor, rows, cols, SLayout::RowMajor>;
    using Result = Tile<TileType::Vec, float, rows, cols>;
    Part loaded;
    std::conditional_t<__NPU_ARCH__ == 3510, Fractals, Part> sent;
    Result received;
    TASSIGN(loaded, 0);
    TASSIGN(sent, 0x1000);
    for (int i = 0; i < bands; ++i) {
        const int start = i * 1024 + get_subblockid() * (Split == TILE_UP_DOWN ? 512 : 16);
        Matrix<half, rows, cols> from(a + start);
        Matrix<float, rows, cols> to(c + start);
        TLOAD(loaded, from);
        order<PIPE_MTE2, PIPE_V>();
        TMOV(sent, loaded);
        order<PIPE_V, PIPE_MTE3>();
        TPUSH<Both, decltype(sent), Split>(pipe, sent);
        TPOP<Both, Result, Split>(pipe, received);
        order<PIPE_MTE2, PIPE_V>();
        TADDS(received, received, 1.0f);
        order<PIPE_V, PIPE_MTE3>();
        TSTORE(to, received);
        order<PIPE_MTE3, PIPE_V>();
#ifndef NEVER_FREES
        TFREE<Both, Split>(pipe);
#endif
        pipe_barrier(PIPE_ALL);
    }
#endif
}

__global__ AICORE void byRows(__gm__ float* c, __gm__ half* a, __gm__ half* b, __gm__ uint8_t* slots, int bands) {
    roundTrip<TILE_UP_DOWN>(c, a, b, slots, bands);
}

__global__ AICORE void byColumns(__gm__ float* c, __gm__ half* a, __gm__ half* b, __gm__ uint8_t* slots, int bands) {
    roundTrip<TILE_LEFT_RIGHT>(c, a, b, slots, bands);
}

template <class... Scale>
AICORE inline void storeRectified(__gm__ half* c, __gm__ half* a, __gm__ half* b, Scale... scale) {
#ifdef __DAV_CUBE__
    Staged left, right;
    Product product;
    Matrix<half> first(a), second(b), to(c);
    TASSIGN(left, 0);
    TASSIGN(right, 0x800);
    TLOAD(left, first);
    TLOAD(right, second);
    multiply(product, left, right);
    TSTORE<Product, Matrix<half>, AtomicType::AtomicNone, ReluPreMode::NormalRelu>(to, product, scale...);
#endif
}

__global__ AICORE void rectified(__gm__ half* c, __gm__ half* a, __gm__ half* b) { storeRectified(c, a, b); }

__global__ AICORE void quantised(__gm__ half* c, __gm__ half* a, __gm__ half* b) { storeRectified(c, a, b, uint64_t{0x3F000000}); }

// Each vector core reads what the other has stored.
__global__ AICORE void exchange(__gm__ int32_t* c) {
#ifdef __DAV_VEC__
    const int core = get_subblockid();
    st_dev(core - 7, c + core * 32, 0);
    dsb(DSB_DDR);
    SYNCALL();
    st_dev(ld_dev(c + 32 - core * 32, 0), c + core * 32, 4);
#endif
}

// With no split, both vector cores fill the same slot: the second from `step` elements further on.
__global__ AICORE void unsplit(__gm__ float* c, __gm__ half* a, __gm__ half* b, __gm__ uint8_t* slots, int step) {
    using ToCube = TPipe<0, Direction::DIR_V2C, 32 * 32 * sizeof(half), 2>;
    static_assert(ToCube::countPendingFreeCredits(5) == 0 && ToCube::countPendingFreeCredits(6) == 1);
    ToCube pipe(slots, 0, 0x2000);
    for (int i = 0; i < 5; ++i) {
#ifdef __DAV_CUBE__
        Staged left, right;
        Product product;
        Matrix<half> weights(b);
        Matrix<float> to(c + i * 1024);
        TASSIGN(right, 0);
        TLOAD(right, weights);
        TPOP<ToCube, Staged, TILE_NO_SPLIT>(pipe, left);
        multiply(product, left, right);
        TSTORE(to, product);
#else
        Tile<TileType::Vec, half, 32, 32> band;
        Matrix<half> from(a + (i * 1024 + get_subblockid() * step) % 5120);
        TASSIGN(band, 0);
        TLOAD(band, from);
        order<PIPE_MTE2, PIPE_MTE3>();
        TPUSH<ToCube, decltype(band), TILE_NO_SPLIT>(pipe, band);
#endif
        pipe_barrier(PIPE_ALL);
    }
}

// c = transpose(a) @ b. The tile of 33 rows ends where UB does.
__global__ AICORE void turned(__gm__ float* c, __gm__ half* a, __gm__ half* b) {
#if __NPU_ARCH__ == 3510
    Tile<TileType::Mat, half, 32, 32, BLayout::RowMajor, 32, 32, SLayout::ColMajor> left;
    TASSIGN(left, 0x800);
#ifdef __DAV_CUBE__
    Staged right;
    Product product;
    Matrix<half> weights(b);
    Matrix<float> to(c);
    TASSIGN(right, 0);
    TLOAD(right, weights);
    wait_intra_block(PIPE_MTE1, 0);
    multiply(product, left, right);
    TSTORE(to, product);
#else
    if (get_subblockid()) return;
    Tile<TileType::Vec, half, 32, 32> loaded;
    Tile<TileType::Vec, half, 33, 32, BLayout::ColMajor, 32, 32, SLayout::RowMajor, 512, PadValue::Null, CompactMode::RowPlusOne> sent;
    Matrix<half> from(a);
    TASSIGN(loaded, 0);
    TASSIGN(sent, 0x40000 - 33 * 32 * sizeof(half));
    TLOAD(loaded, from);
    order<PIPE_MTE2, PIPE_V>();
    TMOV(sent, loaded);
    order<PIPE_V, PIPE_MTE3>();
    TINSERT(left, sent, 0, 0);
    set_intra_block(PIPE_MTE3, 0);
#endif
#endif
}
