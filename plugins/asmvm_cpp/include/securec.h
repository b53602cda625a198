// The bounds-checked copies that come with the toolkit.
#pragma once

#include <stddef.h>

typedef int errno_t;

#define EOK 0
#define ASMVM_EINVAL 22
#define ASMVM_ERANGE 34

inline errno_t memset_s(void* to, size_t room, int value, size_t size) {
    if (!to) return ASMVM_EINVAL;
    __builtin_memset(to, value, size < room ? size : room);
    return size > room ? ASMVM_ERANGE : EOK;
}

inline errno_t memmove_s(void* to, size_t room, const void* from, size_t size) {
    if (!to || !from) return ASMVM_EINVAL;
    if (size > room) return ASMVM_ERANGE;
    __builtin_memmove(to, from, size);
    return EOK;
}

inline errno_t memcpy_s(void* to, size_t room, const void* from, size_t size) { return memmove_s(to, room, from, size); }
