// The calls of the Ascend runtime that a test program makes. They act only under `asmvm exec`; a kernel build
// sees their declarations.
#pragma once

#include <stddef.h>
#include <stdint.h>

#define ACL_FUNC_VISIBILITY

typedef int aclError;
typedef uint16_t aclFloat16;
typedef void* aclrtStream;
typedef void* aclrtContext;
typedef void* aclrtEvent;
typedef void* aclmdlRI;

#define ACL_EVENT_SYNC 0x1u
#define ACL_EVENT_TIME_LINE 0x8u

static const int ACL_SUCCESS = 0;
static const int ACL_ERROR_NONE = 0;
static const int ACL_ERROR_INVALID_PARAM = 100000;
static const int ACL_ERROR_BAD_ALLOC = 200000;
static const int ACL_ERROR_FEATURE_UNSUPPORTED = 200006;
static const int ACL_ERROR_FAILURE = 500000;

typedef enum aclrtMemMallocPolicy {
    ACL_MEM_MALLOC_HUGE_FIRST,
    ACL_MEM_MALLOC_HUGE_ONLY,
    ACL_MEM_MALLOC_NORMAL_ONLY,
} aclrtMemMallocPolicy;

typedef enum aclrtMemcpyKind {
    ACL_MEMCPY_HOST_TO_HOST,
    ACL_MEMCPY_HOST_TO_DEVICE,
    ACL_MEMCPY_DEVICE_TO_HOST,
    ACL_MEMCPY_DEVICE_TO_DEVICE,
    ACL_MEMCPY_DEFAULT,
} aclrtMemcpyKind;

typedef enum aclmdlRICaptureMode {
    ACL_MODEL_RI_CAPTURE_MODE_GLOBAL,
    ACL_MODEL_RI_CAPTURE_MODE_THREAD_LOCAL,
    ACL_MODEL_RI_CAPTURE_MODE_RELAXED,
} aclmdlRICaptureMode;

typedef enum aclrtCmoType {
    ACL_RT_CMO_TYPE_PREFETCH,
    ACL_RT_CMO_TYPE_WRITEBACK,
    ACL_RT_CMO_TYPE_INVALID,
    ACL_RT_CMO_TYPE_FLUSH,
} aclrtCmoType;
typedef enum aclrtRunMode { ACL_DEVICE, ACL_HOST } aclrtRunMode;
typedef enum aclrtLastErrLevel { ACL_RT_THREAD_LEVEL } aclrtLastErrLevel;
typedef enum aclrtDevAttr {
    ACL_DEV_ATTR_AICORE_CORE_NUM = 101,
    ACL_DEV_ATTR_CUBE_CORE_NUM = 102,
    ACL_DEV_ATTR_VECTOR_CORE_NUM = 201,
} aclrtDevAttr;

#ifndef ASMVM_HOST
#define ASMVM_LINKAGE
#define ASMVM_RUNTIME(...) ;
#define ASMVM_PLACE
#else
#define ASMVM_LINKAGE inline
#define ASMVM_RUNTIME(...) __VA_ARGS__
#define ASMVM_PLACE , asmvm_host::Place place = {}

namespace asmvm_host {

// Device addresses lie in a range that no process maps, so a host access to one crashes, as on the chip.
inline bool on_device(const void* pointer) { return Word(pointer) >> 40 == 0x12; }

// A copy that is not queued on a stream.
inline void* const at_once = (void*)-1;

inline aclError allocate(void** pointer, Word size, bool has_spare_bytes, Place place) {
    if (!pointer || !size) return ACL_ERROR_INVALID_PARAM;
    *pointer = (void*)call(Allocate, place, size, has_spare_bytes);
    return *pointer ? ACL_SUCCESS : ACL_ERROR_BAD_ALLOC;
}

// The addresses say which way it goes.
inline aclError copy(void* to, Word room, const void* from, Word size, void* stream, Place place) {
    if (!size) return ACL_SUCCESS;
    if (!to || !from || size > room) return ACL_ERROR_INVALID_PARAM;
    if (!on_device(to) && !on_device(from)) return memmove(to, from, size), ACL_SUCCESS;
    Turn turn;
    if (!on_device(from)) return ask(Write, place, Word(to), Word(stream), 0, from, size);
    if (on_device(to)) return ask(Copy, place, Word(to), Word(from), size, &stream, sizeof stream);
    aclError error = ask(Read, place, Word(from), size, Word(stream));
    if (!error) receive(to, size);
    return error;
}

inline aclError fill(void* to, Word room, int value, Word size, void* stream, Place place) {
    if (!size) return ACL_SUCCESS;
    if (!to || size > room) return ACL_ERROR_INVALID_PARAM;
    if (!on_device(to)) return memset(to, value, size), ACL_SUCCESS;
    return call(Fill, place, Word(to), value & 0xFF, size, &stream, sizeof stream);
}

}  // namespace asmvm_host
#endif

inline aclError aclInit(const char*) { return ACL_SUCCESS; }
inline aclError aclFinalize() { return ACL_SUCCESS; }
inline const char* aclGetRecentErrMsg() { return nullptr; }
// asmvm reports the faults of a launch itself.
inline aclError aclrtGetLastError(aclrtLastErrLevel) { return ACL_SUCCESS; }
inline aclError aclrtSetDevice(int32_t device) { return device < 0 ? ACL_ERROR_INVALID_PARAM : ACL_SUCCESS; }
inline aclError aclrtResetDevice(int32_t) { return ACL_SUCCESS; }
inline aclError aclrtGetDevice(int32_t* device) { return *device = 0, ACL_SUCCESS; }
inline aclError aclrtGetDeviceCount(uint32_t* count) { return *count = 1, ACL_SUCCESS; }
inline aclError aclrtGetRunMode(aclrtRunMode* mode) { return *mode = ACL_HOST, ACL_SUCCESS; }
inline aclError aclrtSetCurrentContext(aclrtContext) { return ACL_SUCCESS; }
inline aclError aclrtDestroyContext(aclrtContext) { return ACL_SUCCESS; }
inline aclError aclrtDestroyEvent(aclrtEvent) { return ACL_SUCCESS; }

inline float aclFloat16ToFloat(aclFloat16 bits) { return __builtin_bit_cast(_Float16, bits); }
inline aclFloat16 aclFloatToFloat16(float value) { return __builtin_bit_cast(aclFloat16, _Float16(value)); }

ASMVM_LINKAGE aclError aclrtGetDeviceInfo(uint32_t, aclrtDevAttr attribute, int64_t* value) ASMVM_RUNTIME({
    *value = asmvm_host::call(asmvm_host::Cores, {}) * (attribute == ACL_DEV_ATTR_VECTOR_CORE_NUM ? 2 : 1);
    return ACL_SUCCESS;
})

ASMVM_LINKAGE aclError aclrtCreateContext(aclrtContext* context, int32_t)
    ASMVM_RUNTIME({ return *context = asmvm_host::new_handle(), ACL_SUCCESS; })

ASMVM_LINKAGE aclError aclrtCreateStream(aclrtStream* stream)
    ASMVM_RUNTIME({ return *stream = asmvm_host::new_handle(), ACL_SUCCESS; })

ASMVM_LINKAGE aclError aclrtCreateEvent(aclrtEvent* event)
    ASMVM_RUNTIME({ return *event = asmvm_host::new_handle(), ACL_SUCCESS; })

ASMVM_LINKAGE aclError aclrtCreateEventExWithFlag(aclrtEvent* event, uint32_t) ASMVM_RUNTIME({ return aclrtCreateEvent(event); })

ASMVM_LINKAGE aclError aclrtSynchronizeStream(aclrtStream stream) ASMVM_RUNTIME({
    return asmvm_host::capturing(stream) ? ACL_ERROR_INVALID_PARAM : asmvm_host::call(asmvm_host::Wait, {}, uintptr_t(stream));
})

ASMVM_LINKAGE aclError aclrtSynchronizeDevice() ASMVM_RUNTIME({ return aclrtSynchronizeStream(asmvm_host::at_once); })

ASMVM_LINKAGE aclError aclrtSynchronizeStreamWithTimeout(aclrtStream stream, int32_t)
    ASMVM_RUNTIME({ return aclrtSynchronizeStream(stream); })

ASMVM_LINKAGE aclError aclrtDestroyStream(aclrtStream stream) ASMVM_RUNTIME({ return aclrtSynchronizeStream(stream); })

// An event is a stream that follows another up to a point.
ASMVM_LINKAGE aclError aclrtRecordEvent(aclrtEvent event, aclrtStream stream)
    ASMVM_RUNTIME({ return asmvm_host::follow(event, stream); })

ASMVM_LINKAGE aclError aclrtStreamWaitEvent(aclrtStream stream, aclrtEvent event)
    ASMVM_RUNTIME({ return aclrtRecordEvent(stream, event); })

ASMVM_LINKAGE aclError aclrtSynchronizeEvent(aclrtEvent event) ASMVM_RUNTIME({ return aclrtSynchronizeStream(event); })

ASMVM_LINKAGE aclError aclrtMalloc(void** pointer, size_t size, aclrtMemMallocPolicy ASMVM_PLACE)
    ASMVM_RUNTIME({ return asmvm_host::allocate(pointer, size, true, place); })

ASMVM_LINKAGE aclError aclrtMallocAlign32(void** pointer, size_t size, aclrtMemMallocPolicy ASMVM_PLACE)
    ASMVM_RUNTIME({ return asmvm_host::allocate(pointer, size, false, place); })

ASMVM_LINKAGE aclError aclrtFree(void* pointer ASMVM_PLACE) ASMVM_RUNTIME({
    return pointer ? asmvm_host::call(asmvm_host::Free, place, uintptr_t(pointer)) : ACL_ERROR_INVALID_PARAM;
})

ASMVM_LINKAGE aclError aclrtMallocHost(void** pointer, size_t size) ASMVM_RUNTIME({
    if (!pointer || !size) return ACL_ERROR_INVALID_PARAM;
    *pointer = calloc(size, 1);
    return *pointer ? ACL_SUCCESS : ACL_ERROR_BAD_ALLOC;
})

ASMVM_LINKAGE aclError aclrtFreeHost(void* pointer) ASMVM_RUNTIME({
    if (!pointer || asmvm_host::on_device(pointer)) return ACL_ERROR_INVALID_PARAM;
    return free(pointer), ACL_SUCCESS;
})

ASMVM_LINKAGE aclError aclrtMemcpy(void* to, size_t room, const void* from, size_t size, aclrtMemcpyKind ASMVM_PLACE)
    ASMVM_RUNTIME({ return asmvm_host::copy(to, room, from, size, asmvm_host::at_once, place); })

ASMVM_LINKAGE aclError aclrtMemcpyAsync(void* to, size_t room, const void* from, size_t size, aclrtMemcpyKind,
                                        aclrtStream stream ASMVM_PLACE)
    ASMVM_RUNTIME({ return asmvm_host::submit(stream, [=](void* own) { return asmvm_host::copy(to, room, from, size, own, place); }); })

ASMVM_LINKAGE aclError aclrtMemset(void* to, size_t room, int32_t value, size_t size ASMVM_PLACE)
    ASMVM_RUNTIME({ return asmvm_host::fill(to, room, value, size, asmvm_host::at_once, place); })

ASMVM_LINKAGE aclError aclrtMemsetAsync(void* to, size_t room, int32_t value, size_t size, aclrtStream stream ASMVM_PLACE)
    ASMVM_RUNTIME({ return asmvm_host::submit(stream, [=](void* own) { return asmvm_host::fill(to, room, value, size, own, place); }); })

// The L2 cache is not modelled.
ASMVM_LINKAGE aclError aclrtCmoAsync(void* start, size_t, aclrtCmoType, aclrtStream)
    ASMVM_RUNTIME({ return asmvm_host::on_device(start) ? ACL_SUCCESS : ACL_ERROR_INVALID_PARAM; })

ASMVM_LINKAGE aclError aclmdlRICaptureBegin(aclrtStream stream, aclmdlRICaptureMode) ASMVM_RUNTIME({
    using namespace asmvm_host;
    if (!stream || capturing(stream)) return ACL_ERROR_INVALID_PARAM;
    Turn turn;
    captured[stream] = new Graph{new_handle()};
    captured[stream]->own[stream] = captured[stream]->origin;
    return ACL_SUCCESS;
})

ASMVM_LINKAGE aclError aclmdlRICaptureEnd(aclrtStream stream, aclmdlRI* model) ASMVM_RUNTIME({
    using namespace asmvm_host;
    Graph* graph = capturing(stream);
    if (!model || !graph || graph->own[stream] != graph->origin) return ACL_ERROR_INVALID_PARAM;
    Turn turn;
    for (const auto& each : graph->own) captured.erase(each.first);
    return *model = graph, ACL_SUCCESS;
})

ASMVM_LINKAGE aclError aclmdlRIExecuteAsync(aclmdlRI model, aclrtStream stream) ASMVM_RUNTIME({
    using namespace asmvm_host;
    const Graph* graph = static_cast<Graph*>(model);
    if (!graph || capturing(stream)) return ACL_ERROR_INVALID_PARAM;
    follow(graph->origin, stream);
    for (const auto& step : graph->steps) {
        if (const aclError error = step()) return error;
    }
    return follow(stream, graph->origin);
})

ASMVM_LINKAGE aclError aclmdlRIDestroy(aclmdlRI model) ASMVM_RUNTIME({
    delete static_cast<asmvm_host::Graph*>(model);
    return model ? ACL_SUCCESS : ACL_ERROR_INVALID_PARAM;
})

ASMVM_LINKAGE aclError aclmdlRIDebugJsonPrint(aclmdlRI, const char* path, uint32_t) ASMVM_RUNTIME({
    fprintf(stderr, "note: the JSON form of a graph is not modelled, so `%s` is not written\n", path);
    return ACL_ERROR_FEATURE_UNSUPPORTED;
})
