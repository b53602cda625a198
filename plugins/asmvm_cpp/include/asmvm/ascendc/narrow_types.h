// Element types that the flat instructions lack. They hold them as bytes, and those of 4 bits two to a byte, the first lowest.
#pragma once

#include <asmvm/instruction.h>

using fp4x2_e1m2_t = float4_e1m2x2_t;
using fp4x2_e2m1_t = float4_e2m1x2_t;
using fp8_e4m3fn_t = float8_e4m3_t;
using fp8_e5m2_t = float8_e5m2_t;
using fp8_e8m0_t = float8_e8m0_t;

namespace AscendC {

struct int4b_t {
    int4b_t() = default;
    ASMVM_INLINE int4b_t(int32_t value) : storage(value & 15) {}
    ASMVM_INLINE operator int8_t() const { return (storage & 7) - (storage & 8); }
    uint8_t storage;
};

// Factors that Mmad multiplies by their scales.
struct mx_fp8_e4m3_t { uint8_t bits; };
struct mx_fp8_e5m2_t { uint8_t bits; };

}  // namespace AscendC

namespace asmvm {

template <class T>
inline constexpr bool is_nibble = is_fp4<T> || std::is_same_v<T, AscendC::int4b_t>;

// A tensor's pointer and `size` count whole Ts, but its callers count elements.
template <class T>
inline constexpr uint32_t elements_in = is_nibble<T> ? 2 : 1;

template <class T> struct StoredAs { using type = std::conditional_t<type_name<T> == nullptr && sizeof(T) == 1, uint8_t, T>; };
template <> struct StoredAs<AscendC::int4b_t> { using type = int8_t; };
template <> struct StoredAs<AscendC::mx_fp8_e4m3_t> { using type = fp8_e4m3fn_t; };
template <> struct StoredAs<AscendC::mx_fp8_e5m2_t> { using type = fp8_e5m2_t; };

// For an instruction that only moves elements, or that is told their format.
template <class T>
ASMVM_INLINE Address<typename StoredAs<T>::type> as_stored(Address<T> address) { return {address.start}; }

template <class T>
ASMVM_INLINE T& whole_element(T* start, uint64_t index) {
    if constexpr (is_nibble<T>) asmvm_not_modelled("a scalar access to an element of 4 bits");
    return start[index];
}

}  // namespace asmvm
