// What asc-devkit expects of the vendor's compiler, beyond the intrinsics. It is read before the library.
#pragma once

#include <asmvm/ascendc/task_type.h>
#include <asmvm/library.h>
#include <math.h>

#define __NPU_DEVICE__ 1
#define __PLUGIN__KERNEL_TASK_TYPE_DEFAULT_DEFINED__

// They guide the compiler's own flags, for which the sync mode `ascendc` stands.
#define __in_pipe__(...)
#define __out_pipe__(...)
#define __inout_pipe__(...)
#define __sync_alias__
#define __sync_noalias__
#define __check_sync_alias__
#define __sync_all_stub(...)
#define __ib_set_stub(...)
#define __ib_wait_stub(...)

// The library declares the API of 3510's registers on every chip.
struct vector_bool;
struct vector_align;
struct vector_address;

namespace asmvm {

// The part of a workspace that the library keeps for itself. A kernel that is given none has none.
inline uint8_t* system_workspace;

// An address that reports call by its tensor's name. Like any bare address, it is in UB unless an intrinsic says otherwise.
template <class Tensor>
ASMVM_INLINE uint64_t named(const Tensor& tensor, uint64_t address) {
    if constexpr (requires { tensor.asmvm_name; }) return reinterpret_cast<uint64_t>(asmvm_on_chip("ub", address, tensor.asmvm_name));
    else return address;
}

template <class View, class Tensor>
ASMVM_INLINE void name_after(View& view, const Tensor& tensor) {
    if constexpr (requires { tensor.asmvm_name; }) view.asmvm_name = tensor.asmvm_name;
}

}  // namespace asmvm

ASMVM_INLINE uint8_t* __get_kfc_workspace_addr() { return asmvm::system_workspace; }
ASMVM_INLINE void __set_kfc_workspace_addr(uint8_t* start) { asmvm::system_workspace = start; }
#undef ASMVM_WORKSPACE
#define ASMVM_WORKSPACE(parameter) __set_kfc_workspace_addr((uint8_t*)(parameter))

#include "printing.h"
