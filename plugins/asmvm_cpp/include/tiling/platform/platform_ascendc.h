// What a host program may ask about the chip. `asmvm exec` answers for the one that it runs.
#pragma once

#include <acl/acl.h>

namespace platform_ascendc {

enum class CoreMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM, FB, BT };
enum class SocVersion { ASCEND910, ASCEND910B, ASCEND310P, ASCEND310B, ASCEND950, ASCEND910_95 = ASCEND950 };

class PlatformAscendC {
public:
    uint32_t GetCoreNumAic() const ASMVM_RUNTIME({ return asmvm_host::call(asmvm_host::Cores, {}); })
    uint32_t GetCoreNumAiv() const { return 2 * GetCoreNumAic(); }
    uint32_t GetCoreNum() const { return GetCoreNumAiv(); }
    SocVersion GetSocVersion() const { return __NPU_ARCH__ == 2201 ? SocVersion::ASCEND910B : SocVersion::ASCEND950; }
    uint32_t GetLibApiWorkSpaceSize() const { return 16 << 20; }
    void GetCoreMemSize(const CoreMemType& memory, uint64_t& bytes ASMVM_PLACE) const ASMVM_RUNTIME({
        const char* names[] = {"l0a", "l0b", "l0c", "l1", "l2", "ub", "hbm", "fb", "bias"};
        bytes = asmvm_host::call(asmvm_host::Capacity, place, 0, 0, 0, names[int(memory)], strlen(names[int(memory)]));
        // The library keeps the end of these for its messages between cores.
        if (__NPU_ARCH__ == 2201 && (memory == CoreMemType::UB || memory == CoreMemType::L1)) bytes -= 256;
    })
};

struct PlatformAscendCManager {
    static PlatformAscendC* GetInstance(const char* /* product */ = nullptr) {
        static PlatformAscendC platform;
        return &platform;
    }
};

}  // namespace platform_ascendc
