// Kernels for test_cpp_routines.py.
#include <pto/pto-inst.hpp>

#include <pto/arithmetic.hpp>

using namespace tiny;

__global__ AICORE void powers(__gm__ float* z, __gm__ float* x, int rows) {
    Row<64> base, result;
    Row<128> scratch;
    Place(base, 0x0);
    Place(result, 0x100);
    Place(scratch, 0x200);
    for (int row = 0; row < rows; ++row) {
        Load(base, x + 64 * row);
        Power(result, base, scratch, 6);
        StoreRest(z + 56 * row, result);
    }
}

__global__ AICORE void fresh(__gm__ float* z, __gm__ float* x, int rows, int scratch_address) {
    for (int row = 0; row < rows; ++row) {
        Row<64> base;
        Row<128> scratch;
        Place(base, 0x0);
        Place(scratch, scratch_address);
        Load(base, x + 64 * row);
        pipe_barrier(PIPE_ALL);
        Power(base, base, scratch, 3);
        pipe_barrier(PIPE_ALL);
        StoreRest(z + 56 * row, base);
        pipe_barrier(PIPE_ALL);
    }
}

__global__ AICORE void repeated(int form) {
    Row<64> base, result;
    Row<128> scratch;
    Place(base, 0x0);
    Place(result, 0x100);
    Place(scratch, 0x200);
    if (form == 0) {
        for (int i = 0; i < 2; ++i) Power(result, base, scratch, 5);
    } else if (form == 1) {
#pragma unroll
        for (int i = 0; i < 2; ++i) Power(result, base, scratch, 5);
    } else if (form < 100) {
        do Power(result, base, scratch, form); while ((form *= 3) < 100);
    } else {
        if (form & 1) goto middle;
    again:
        Power(result, base, scratch, 5);
    middle:
        if ((form *= 3) < 1000) goto again;
    }
}
