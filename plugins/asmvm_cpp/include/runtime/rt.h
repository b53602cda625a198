// The few calls below ACL that test programs make.
#pragma once

#include <acl/acl.h>

typedef int32_t rtError_t;
typedef void* rtStream_t;

static const int32_t RT_ERROR_NONE = 0;

// Flags between cores need no memory in asmvm, but a kernel is still handed an address for them.
ASMVM_LINKAGE rtError_t rtGetC2cCtrlAddr(uint64_t* address, uint32_t* size) ASMVM_RUNTIME({
    *size = 4096;
    static const uint64_t control = asmvm_host::call(asmvm_host::Allocate, {}, *size);
    return *address = control, RT_ERROR_NONE;
})

ASMVM_LINKAGE rtError_t rtGetAiCoreCount(uint32_t* count)
    ASMVM_RUNTIME({ return *count = asmvm_host::call(asmvm_host::Cores, {}), RT_ERROR_NONE; })
