#include <pto/pto-inst.hpp>

using namespace tiny;

__global__ AICORE void push(__gm__ float* z, __gm__ float* x, int apart, int again) {
#ifdef __DAV_VEC__
    Row<8> pushed;
    Place(pushed, 0);
    Load(pushed, x + apart * get_subblockid());
    pipe_barrier(PIPE_ALL);
    pushVec2GMFiFo<TileSplitAxis::TILE_NO_SPLIT>(z, pushed);
    if (again) TSTORE_IMPL(z + 8, pushed);
#endif
}
