// Merges two lists of four records until one runs out, and says how many it took from each.
#include <pto/pto-inst.hpp>
using namespace pto;

__global__ AICORE void merge(__gm__ int32_t* taken, __gm__ float* lists) {
    using List = GlobalTensor<float, Shape<1, 1, 1, 1, 8>, Stride<8, 8, 8, 8, 1>>;
    List first(lists), second(lists + 8);
    Tile<TileType::Vec, float, 1, 8> a, b;
    Tile<TileType::Vec, float, 1, 16> merged, tmp;
    TASSIGN(a, 0), TASSIGN(b, 32), TASSIGN(merged, 64), TASSIGN(tmp, 128);
    TLOAD(a, first);
    TLOAD(b, second);
    PtoSetWaitFlag<PIPE_MTE2, PIPE_V>();
    MrgSortExecutedNumList counts;
    TMRGSORT<decltype(merged), decltype(tmp), decltype(a), decltype(b), true>(merged, counts, tmp, a, b);
    st_dev(int32_t(counts.mrgSortList0), taken, 0);
    st_dev(int32_t(counts.mrgSortList1), taken + 1, 0);
}
