// The platform and the log of asc-devkit's host functions. The library's own need an installed toolkit.
#include <acl/acl.h>
#include <stdarg.h>

#include <impl/adv_api/detail/host_log.h>
#include <utils/tiling/platform/platform_ascendc.h>

namespace AscendC {

static void Record(int32_t /* module */, int32_t /* level */, const char* format, ...) {
    va_list values;
    va_start(values, format);
    vfprintf(stderr, format, values);
    va_end(values);
}

UnifiedLog::LoggingSingleton::LoggingSingleton() {
    CheckLogLevel = [](int32_t, int32_t level) -> int32_t { return level == DLOG_ERROR; };
    DlogRecord = Record;
}
UnifiedLog::LoggingSingleton* UnifiedLog::LoggingSingleton::getInstance() { return new LoggingSingleton; }
UnifiedLog::LoggingSingleton* logInstance = UnifiedLog::LoggingSingleton::getInstance();

}  // namespace AscendC

namespace platform_ascendc {

PlatformAscendC* PlatformAscendCManager::platformInfo = nullptr;
std::mutex PlatformAscendCManager::platformInitMtx;
PlatformAscendC* PlatformAscendCManager::PlatformAscendCManagerInit(const char*) { return platformInfo = new PlatformAscendC(nullptr); }

uint32_t PlatformAscendC::GetCoreNumAic() const { return asmvm_host::call(asmvm_host::Cores, {}); }
uint32_t PlatformAscendC::GetCoreNumAiv() const { return 2 * GetCoreNumAic(); }
uint32_t PlatformAscendC::GetCoreNum() const { return GetCoreNumAiv(); }
uint32_t PlatformAscendC::GetLibApiWorkSpaceSize() const { return 16 << 20; }
uint32_t PlatformAscendC::GetVecRegLen() const { return 0; }
SocVersion PlatformAscendC::GetSocVersion() const { return SocVersion::ASCEND910B; }
NpuArch PlatformAscendC::GetCurNpuArch() const { return NpuArch::DAV_2201; }

void PlatformAscendC::GetCoreMemSize(const CoreMemType& memory, uint64_t& bytes) const {
    const char* names[] = {"l0a", "l0b", "l0c", "l1", "l2", "ub", "hbm", "fb", "bias"};
    bytes = asmvm_host::call(asmvm_host::Capacity, {}, 0, 0, 0, names[int(memory)], strlen(names[int(memory)]));
    // The library keeps the end of these for its messages between cores.
    if (memory == CoreMemType::UB || memory == CoreMemType::L1) bytes -= 256;
}

}  // namespace platform_ascendc
