#pragma once

namespace AscendC {

struct TBuffAddr {
    uint32_t bufferAddr;
};

struct LocalTensor {
    explicit LocalTensor(uint32_t start) : address_{start} {}
    uint64_t GetPhyAddr(uint32_t offset = 0) const { return this->address_.bufferAddr + offset; }
    TBuffAddr address_;
};

inline void Clear(const LocalTensor& tensor) { vector_dup((__ubuf__ float*)tensor.GetPhyAddr(), 0.0f, 1, 1, 1, 8, 8); }
inline void Store(__gm__ float* to, const LocalTensor& tensor) {
    copy_ubuf_to_gm(to, (__ubuf__ float*)tensor.GetPhyAddr(), 0, 1, 1, 0, 0);
}

}  // namespace AscendC
