// It lies within the library's checkout, as the vendor's tests do, and is the user's all the same.
#include <pto/pto-inst.hpp>

#ifndef LENGTH
#define LENGTH 32
#endif

using namespace tiny;

__global__ AICORE void rest(__gm__ float* z, __gm__ float* x, int blocks, int has_flag) {
    Row<LENGTH> values;
    Place(values, 0x100);
    Load(values, x, blocks);
    if (has_flag) {
        set_flag(PIPE_MTE2, PIPE_MTE3, EVENT_ID0);
        wait_flag(PIPE_MTE2, PIPE_MTE3, EVENT_ID0);
    }
    StoreRest(z, values, blocks);
}

#ifdef UNPLACED
__global__ AICORE void unplaced(__gm__ float* x) {
    Row<32> nowhere;
    Load(nowhere, x);
}
#endif

#ifdef ASMVM_HOST
#include <acl/acl.h>

int main() {
    float numbers[32], *x, *z;
    for (int i = 0; i < 32; ++i) numbers[i] = i;
    aclrtMalloc((void**)&x, 128, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMalloc((void**)&z, 96, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemcpy(x, 128, numbers, 128, ACL_MEMCPY_HOST_TO_DEVICE);
    rest<<<1, nullptr, nullptr>>>(z, x, 4, 1);
    aclrtSynchronizeStream(nullptr);
    aclrtMemcpy(numbers, 96, z, 96, ACL_MEMCPY_DEVICE_TO_HOST);
    printf("%g to %g\n", numbers[0], numbers[23]);
}
#endif
