// The atomic mode of copies to global memory, and the scalar unit's atomic store.
#pragma once

#include <asmvm/intrinsics/arguments.h>

#define ASMVM_SETTING(name, mnemonic, word) \
    ASMVM_INLINE void set_atomic_##name() { asmvm::instruction(mnemonic, word); }
ASMVM_SETTING(add, "SET_ATOMIC", "add") ASMVM_SETTING(max, "SET_ATOMIC", "max") ASMVM_SETTING(min, "SET_ATOMIC", "min")
ASMVM_SETTING(f16, "SET_ATOMIC_TYPE", "f16") ASMVM_SETTING(bf16, "SET_ATOMIC_TYPE", "bf16")
ASMVM_SETTING(f32, "SET_ATOMIC_TYPE", "f32") ASMVM_SETTING(s8, "SET_ATOMIC_TYPE", "i8")
ASMVM_SETTING(s16, "SET_ATOMIC_TYPE", "i16") ASMVM_SETTING(s32, "SET_ATOMIC_TYPE", "i32")
#undef ASMVM_SETTING

enum atomic_type_t { ATOMIC_NONE, ATOMIC_F32, ATOMIC_F16, ATOMIC_S16, ATOMIC_S32, ATOMIC_S8, ATOMIC_BF16 };
enum atomic_op_t { ATOMIC_SUM };

ASMVM_INLINE void set_st_atomic_cfg(uint64_t config) { asmvm_keep("st_atomic_cfg", config); }
ASMVM_INLINE void set_st_atomic_cfg(atomic_type_t type, atomic_op_t operation) { set_st_atomic_cfg(int(type) | int(operation) << 3); }
ASMVM_INLINE int64_t get_st_atomic_cfg() { return asmvm_recall("st_atomic_cfg"); }

template <class T>
ASMVM_INLINE void st_atomic(std::type_identity_t<T> value, T* address) {
    constexpr atomic_type_t whole = sizeof(T) == 1 ? ATOMIC_S8 : sizeof(T) == 2 ? ATOMIC_S16 : ATOMIC_S32;
    constexpr atomic_type_t real = sizeof(T) == 4 ? ATOMIC_F32 : std::is_same_v<T, half> ? ATOMIC_F16 : ATOMIC_BF16;
    asmvm_assert(get_st_atomic_cfg() == (std::is_integral_v<T> ? whole : real),
                 "st_atomic needs set_st_atomic_cfg with its type and ATOMIC_SUM first");
    asmvm::instruction("ST_ATOMIC", asmvm::at(address), value);
}
