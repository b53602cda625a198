// What the vendor's compiler knows without any header. It is forced into every build.
#pragma once

#include <cstddef>
#include <cstdint>

#include "builtins.h"

// The section is how the front end tells kernels from other functions.
#ifdef ASMVM_HOST
#ifndef __global__
#define __global__
#endif
#define __mix__(cubes, vectors)
#define __simd_vf__
#else
#define __simd_vf__ __attribute__((section("asmvm_vector_function")))
#define __mix__(cubes, vectors) __attribute__((annotate("asmvm_cores", int(cubes), int(vectors))))
#define __global__ __attribute__((section("asmvm_kernel"), used))
#endif
#define __cube__ __mix__(1, 0)
#define __vector__ __mix__(0, 1)
#define __schedmode__(mode)

// What `kernel<<<blocks, ...>>>(...)` is rewritten to call first.
#define ASMVM_LAUNCH(...) asmvm::launch(__VA_ARGS__)

// What a kernel with such a parameter is rewritten to start with. Only the vendor's library has a use for it.
#define __kfc_workspace__
#define ASMVM_WORKSPACE(parameter)

#define AICORE
#define __aicore__
#define __host__
#define __host_aicore__
#define __simd_callee__
#define __local_mem__
#define __tf__
#define __in__
#define __out__
#define __inout__
#define __forceinline__ inline
#define __cce_get_tile_ptr(pointer) (pointer)

// Data flow tells which memory a pointer is into, so its qualifier is not needed.
#define __gm__
#define __ubuf__
#define __cbuf__
#define __ca__
#define __cb__
#define __cc__
#define __fbuf__
#define __biasbuf__
#define __ssbuf__

// As a keyword it is for storage only, and cannot be passed to a function.
#define __fp16 _Float16

namespace asmvm {

template <typename Blocks, typename... Rest>
ASMVM_INLINE void launch(Blocks blocks, const Rest&...) {
    asmvm_launch(blocks);
}

}  // namespace asmvm

using half = _Float16;
using float16_t = _Float16;
using bfloat16_t = __bf16;
using float32_t = float;
using aclFloat16 = uint16_t;

// The scalar unit has no arithmetic on these.
struct float8_e4m3_t { uint8_t bits; };
struct float8_e5m2_t { uint8_t bits; };
struct float8_e8m0_t { uint8_t bits; };
struct hifloat8_t { uint8_t bits; };
struct float4_e1m2x2_t { uint8_t bits; };
struct float4_e2m1x2_t { uint8_t bits; };

enum pipe_t { PIPE_S, PIPE_V, PIPE_M, PIPE_MTE1, PIPE_MTE2, PIPE_MTE3, PIPE_ALL, PIPE_FIX = 10 };
// With a fixed type, a number past EVENT_ID7 reaches the checks instead of being optimised away.
enum event_t : int { EVENT_ID0, EVENT_ID1, EVENT_ID2, EVENT_ID3, EVENT_ID4, EVENT_ID5, EVENT_ID6, EVENT_ID7 };
