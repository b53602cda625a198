// The atomic mode of copies to global memory, and the scalar unit's atomics.
#pragma once

#include <asmvm/ascendc/tensors.h>

namespace asmvm {

template <class T, class... Values>
ASMVM_INLINE T scalar_atomic(const char* mnemonic, T* address, Values... values) {
    if constexpr (lacking_type<T> || sizeof(T) < 4) {
        return asmvm_not_modelled("a scalar atomic of this type"), T{};
    } else {
        asmvm_begin(mnemonic);
        put(at(address)), (put(values), ...);
        if constexpr (std::is_integral_v<T>) return asmvm_end_with_result(type_name<T>);
        else return asmvm_end_with_float(type_name<T>);
    }
}

}  // namespace asmvm

namespace AscendC {

template <class T>
ASMVM_INLINE void SetAtomicType() { asmvm::instruction("SET_ATOMIC_TYPE", asmvm::type_name<T>); }
template <class T>
ASMVM_INLINE void SetAtomicAdd() { SetAtomicType<T>(), asmvm::instruction("SET_ATOMIC", "add"); }
template <class T>
ASMVM_INLINE void SetAtomicMax() { SetAtomicType<T>(), asmvm::instruction("SET_ATOMIC", "max"); }
template <class T>
ASMVM_INLINE void SetAtomicMin() { SetAtomicType<T>(), asmvm::instruction("SET_ATOMIC", "min"); }
ASMVM_INLINE void DisableDmaAtomic() { set_atomic_none(); }
ASMVM_INLINE void SetAtomicNone() { set_atomic_none(); }

#define ASMVM_ATOMIC(Name, mnemonic) \
    template <class T> \
    ASMVM_INLINE T Name(T* address, T value) { return asmvm::scalar_atomic(mnemonic, address, value); }
ASMVM_ATOMIC(AtomicAdd, "ATOMIC_ADD") ASMVM_ATOMIC(AtomicMax, "ATOMIC_MAX")
ASMVM_ATOMIC(AtomicMin, "ATOMIC_MIN") ASMVM_ATOMIC(AtomicExch, "ATOMIC_EXCH")
#undef ASMVM_ATOMIC
template <class T>
ASMVM_INLINE T AtomicCas(T* address, T expected, T value) { return asmvm::scalar_atomic("ATOMIC_CAS", address, expected, value); }

enum class AtomicDtype { ATOMIC_NONE, ATOMIC_F32, ATOMIC_F16, ATOMIC_S16, ATOMIC_S32, ATOMIC_S8, ATOMIC_BF16 };
enum class AtomicOp { ATOMIC_SUM };

template <AtomicDtype Type, AtomicOp Operation>
ASMVM_INLINE void SetStoreAtomicConfig() { set_st_atomic_cfg(atomic_type_t(Type), atomic_op_t(Operation)); }
ASMVM_INLINE void GetStoreAtomicConfig(uint16_t& type, uint16_t& operation) {
    type = get_st_atomic_cfg() & 7, operation = get_st_atomic_cfg() >> 3;
}

}  // namespace AscendC
