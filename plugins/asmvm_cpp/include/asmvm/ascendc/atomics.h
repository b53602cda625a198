// The atomic mode of copies to global memory.
#pragma once

#include <asmvm/ascendc/tensors.h>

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

}  // namespace AscendC
