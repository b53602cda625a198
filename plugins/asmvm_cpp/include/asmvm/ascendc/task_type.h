// The cores that a kernel asks for in its body, by a `KernelMetaType`.
#pragma once

#include <type_traits>

namespace asmvm {

constexpr int CUBES_OF_TASK[] = {0, 1, 0, 1, 1, 1}, VECTORS_OF_TASK[] = {1, 0, 1, 0, 1, 2};

}  // namespace asmvm

#define KERNEL_TASK_TYPE_DEFAULT(type)                                          \
    asmvm_cores(std::integral_constant<int, asmvm::CUBES_OF_TASK[type]>::value, \
                std::integral_constant<int, asmvm::VECTORS_OF_TASK[type]>::value)
