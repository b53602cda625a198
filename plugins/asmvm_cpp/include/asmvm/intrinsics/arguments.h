// What intrinsics take: pointers into a memory that the intrinsic names, and fields packed into words.
#pragma once

#include <asmvm/instruction.h>

namespace asmvm {

constexpr long long BLOCK_BYTES = 32;

ASMVM_INLINE constexpr uint64_t bit_field(uint64_t word, int low, int width) { return word >> low & ~0ULL >> (64 - width); }

template <int Bytes>
using Unsigned =
    std::conditional_t<Bytes == 1, uint8_t, std::conditional_t<Bytes == 2, uint16_t, std::conditional_t<Bytes == 4, uint32_t, uint64_t>>>;

// What an intrinsic that only moves elements takes them for. With no type that asmvm knows, they are bytes.
template <class T>
using Moved = std::conditional_t<type_name<T> != nullptr, std::remove_cv_t<T>, uint8_t>;

template <class Element, bool IsWritten>
struct Pointer {
    const char* space;
    const volatile void* start;
};

// Where an instruction starts to write or to read. An integer that was cast to a pointer is an address in `space`.
template <class Element>
ASMVM_INLINE Pointer<Element, true> into(const char* space, const volatile void* start) { return {space, start}; }
template <class Element>
ASMVM_INLINE Pointer<Element, false> out_of(const char* space, const volatile void* start) { return {space, start}; }

template <class Element, bool IsWritten>
inline constexpr const char* lack<Pointer<Element, IsWritten>> = lacking_type<Element>;

template <class Element, bool IsWritten>
struct Writer<Pointer<Element, IsWritten>> {
    static ASMVM_INLINE void write(const Pointer<Element, IsWritten>& pointer) {
        if constexpr (IsWritten) asmvm_destination(pointer.start, pointer.space, type_name<Element>, -1);
        else asmvm_source(pointer.start, pointer.space, type_name<Element>, -1);
    }
};

// Some intrinsics take two addresses in one pointer.
ASMVM_INLINE const void* low_address(const volatile void* both) { return (const void*)(uint64_t(both) & 0xffffffff); }
ASMVM_INLINE const void* high_address(const volatile void* both) { return (const void*)(uint64_t(both) >> 32); }

}  // namespace asmvm

// These are declared so that only a kernel that reaches one is refused.
#define ASMVM_UNMODELLED(name) \
    template <class... Operands> \
    ASMVM_INLINE int64_t name(const Operands&...) { return asmvm_not_modelled("the intrinsic " #name), 0; }

// The same for the overloads that take this many arguments.
#define ASMVM_UNMODELLED_FORM(name, count) \
    template <class... Operands> \
        requires(sizeof...(Operands) == count) \
    ASMVM_INLINE void name(const Operands&...) { asmvm_not_modelled(#name " with " #count " arguments"); }
