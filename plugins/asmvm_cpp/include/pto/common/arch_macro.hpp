// The library's names for the chip that is compiled for.
#pragma once

#if __NPU_ARCH__ == 2201
#define PTO_NPU_ARCH_A2A3
#elif __NPU_ARCH__ == 3510
#define PTO_NPU_ARCH_A5
#define CCE_VL 256
#elif __NPU_ARCH__ == 3113
#define PTO_NPU_ARCH_KIRIN9030
#elif __NPU_ARCH__ == 3003
#define PTO_NPU_ARCH_KIRINX90
#endif
