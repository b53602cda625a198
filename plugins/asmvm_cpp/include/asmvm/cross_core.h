// The compiler's flags between cores, and its accesses that go past a core's cache.
#pragma once

#include <asmvm/instruction.h>

namespace asmvm {

constexpr int CUBE_AND_VECTORS = 2, CUBE_AND_ONE_VECTOR = 4;
// From this id on, the cube core's flags of mode 4 face the second vector core.
constexpr int SECOND_VECTOR = 16;

// A count in bits 0 to 3, a mode in bits 4 and 5, and an id in bits 8 to 11.
ASMVM_INLINE constexpr uint16_t cross_message(unsigned mode, unsigned id, unsigned count = 1) {
    return (id % 16) * 256 + (mode % 4) * 16 + count % 16;
}

}  // namespace asmvm

ASMVM_INLINE void set_ffts_base_addr(uint64_t) {}

ASMVM_INLINE void ffts_cross_core_sync(pipe_t pipe, uint64_t message) {
    asmvm::instruction("set_cross_flag", asmvm::Word{asmvm::pipe_name(pipe)}, message >> 8 & 15, message >> 4 & 3);
}
ASMVM_INLINE void wait_flag_dev(pipe_t pipe, int64_t id) { asmvm::instruction("wait_cross_flag", asmvm::Word{asmvm::pipe_name(pipe)}, id); }
ASMVM_INLINE void wait_flag_dev(int64_t id) { wait_flag_dev(PIPE_S, id); }

ASMVM_INLINE void set_intra_block(pipe_t pipe, int64_t id) {
    asmvm::instruction("set_cross_flag", asmvm::Word{asmvm::pipe_name(pipe)}, id, asmvm::CUBE_AND_ONE_VECTOR);
}
ASMVM_INLINE void wait_intra_block(pipe_t pipe, int64_t id) {
    asmvm::instruction("wait_cross_flag", asmvm::Word{asmvm::pipe_name(pipe)}, id, asmvm::CUBE_AND_ONE_VECTOR);
}

template <class T>
ASMVM_INLINE std::remove_cv_t<T> ld_dev(T* start, int16_t bytes) {
    static_assert(std::is_integral_v<T>, "ld_dev loads an integer");
    const volatile char* address = reinterpret_cast<const volatile char*>(start) + bytes;
    asmvm_begin("LD_DEV");
    asmvm_element(address, asmvm::type_name<std::remove_cv_t<T>>);
    return asmvm_end_with_result(asmvm::type_name<std::remove_cv_t<T>>);
}

template <class Value, class T>
ASMVM_INLINE void st_dev(Value value, T* start, int16_t bytes) {
    static_assert(std::is_integral_v<T>, "st_dev stores an integer");
    // That is how S sends a message to the address of set_ffts_base_addr.
    if constexpr (std::is_same_v<Value, uint16_t> && sizeof(T) == 8) return asmvm::instruction("ST_CROSS_FLAG", value >> 8 & 15, value >> 4 & 3);
    const volatile char* address = reinterpret_cast<const volatile char*>(start) + bytes;
    const long long stored = static_cast<T>(value);
    asmvm_begin("ST_DEV");
    asmvm_element(address, asmvm::type_name<T>);
    asmvm_integer(stored);
    asmvm_end();
}
