// Kernels and their host in one file, with every kind of name and argument.
#include <acl/acl.h>
#include <pto/pto-inst.hpp>

#include <cstdio>

struct Small { int a; short b; long c; };
struct Large { int values[9]; };
struct Span { __gm__ int* start; int index; };

#define KERNEL extern "C" __global__ [aicore] void
KERNEL scalars(__gm__ int* out, bool yes, int8_t negative, uint32_t high, half fraction) {
    out[0] = yes + negative + (high >> 28) + int(fraction * 4);
}

namespace inner {
namespace {
template <int N>
__global__ AICORE void structs(Small small, Large large, __gm__ int* out) {
    out[N] = small.a + small.b + small.c + large.values[8];
}
}  // namespace
}  // namespace inner

static __global__ AICORE void spans(Span span) { span.start[span.index] = 77; }

int main(int count, char**) {
    int host[3], *out;
    aclrtMalloc((void**)&out, sizeof host, ACL_MEM_MALLOC_HUGE_FIRST);
    scalars<<<1, nullptr, nullptr>>>(count > 1 ? host : out, true, -100, 0xF0000000, half(2.5f));
    inner::structs<1><<<1,
                        nullptr, nullptr>>>({1, -20, 300},
                                            {{0, 0, 0, 0, 0, 0, 0, 0, 4000}}, out);
    spans<<<1>>>({out, 2});
    aclrtSynchronizeDevice();
    aclrtMemcpy(host, sizeof host, out, sizeof host, ACL_MEMCPY_DEVICE_TO_HOST);
    std::printf("%d %d %d", host[0], host[1], host[2]);
}
