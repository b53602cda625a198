// LocalTensor and GlobalTensor. Each is a pointer with a length, so data flow tells which memory it is in.
#pragma once

#include <asmvm/ascendc/narrow_types.h>
#include <asmvm/intrinsics.h>
#include <asmvm/instruction.h>

#ifndef GM_ADDR
#define GM_ADDR uint8_t*
#endif

namespace AscendC {

enum class TPosition : uint8_t {
    GM, A1, A2, B1, B2, C1, C2, CO1, CO2, VECIN, VECOUT, VECCALC, LCM = VECCALC, SPM, SHM = SPM, TSCM, C2PIPE2GM,
    C2PIPE2LOCAL, MAX
};
using QuePosition = TPosition;
using TEventID = int8_t;
using TTagType = int32_t;
using TBufHandle = uint8_t*;
enum class Hardware : uint8_t { GM, UB, L1, L0A, L0B, L0C, BIAS, FIXBUF, MAX };
enum class DataFormat : uint8_t { ND, NZ, NCHW, NC1HWC0, NHWC };
enum class CacheMode { CACHE_MODE_DISABLE, CACHE_MODE_NORMAL, CACHE_MODE_LAST, CACHE_MODE_PERSISTENT = 4 };
enum class CacheRwMode { READ = 1, WRITE, RW };

ASMVM_INLINE constexpr Hardware GetPhyType(TPosition position) {
    using P = TPosition;
    return position == P::GM || position == P::CO2                                             ? Hardware::GM
           : position == P::A1 || position == P::B1 || position == P::C1 || position == P::SPM ? Hardware::L1
           : position == P::TSCM                                                               ? Hardware::L1
           : position == P::A2                                                                 ? Hardware::L0A
           : position == P::B2                                                                 ? Hardware::L0B
           : position == P::CO1                                                                ? Hardware::L0C
           : position == P::C2                                                                 ? Hardware::BIAS
           : position == P::C2PIPE2GM                                                          ? Hardware::FIXBUF
                                                                                               : Hardware::UB;
}

#ifndef K_MAX_SHAPE_DIM
#define K_MAX_SHAPE_DIM 8
#endif

struct TBuffAddr {
    uint32_t dataLen, bufferAddr;
    TBufHandle bufferHandle;
    uint8_t logicPos;
};

struct ShapeInfo {
    ShapeInfo() = default;
    ASMVM_INLINE ShapeInfo(uint8_t dim, const uint32_t extents[], uint8_t originalDim, const uint32_t original[],
                           DataFormat format)
        : shapeDim(dim), originalShapeDim(originalDim), dataFormat(format) {
        __builtin_memcpy(shape, extents, dim * sizeof(uint32_t));
        __builtin_memcpy(originalShape, original, originalDim * sizeof(uint32_t));
    }
    ASMVM_INLINE ShapeInfo(uint8_t dim, const uint32_t extents[], DataFormat format = DataFormat::ND)
        : ShapeInfo(dim, extents, dim, extents, format) {}

    uint8_t shapeDim, originalShapeDim;
    uint32_t shape[K_MAX_SHAPE_DIM], originalShape[K_MAX_SHAPE_DIM];
    DataFormat dataFormat;
};

ASMVM_INLINE uint64_t GetShapeSize(const ShapeInfo& info) {
    uint64_t elements = 1;
    for (int axis = 0; axis < info.shapeDim; ++axis) elements *= info.shape[axis];
    return elements;
}

}  // namespace AscendC

namespace asmvm {

ASMVM_INLINE constexpr const char* space_name(AscendC::Hardware memory) {
    constexpr const char* names[] = {"gm", "ub", "l1", "l0a", "l0b", "l0c", "bias", "fb"};
    return names[int(memory)];
}

// A tensor of a type that asmvm lacks is still so many bytes.
template <class T>
inline constexpr const char* storage_name = type_name<T> ? type_name<T> : "u8";

struct Shaped {
    ASMVM_INLINE void SetShapeInfo(const AscendC::ShapeInfo& info) { shapeInfo_ = info; }
    ASMVM_INLINE AscendC::ShapeInfo GetShapeInfo() const { return shapeInfo_; }

    AscendC::ShapeInfo shapeInfo_;
};

}  // namespace asmvm

namespace AscendC {

template <class T>
class LocalTensor : public asmvm::Shaped {
public:
    using PrimType = T;

    ASMVM_INLINE LocalTensor() {}
    ASMVM_INLINE LocalTensor(TPosition position, uint32_t address, uint32_t size)
        : start(static_cast<T*>(asmvm_new_tensor(asmvm::space_name(GetPhyType(position)), asmvm::storage_name<T>, address,
                                                 size / asmvm::elements_in<T>))),
          size(size / asmvm::elements_in<T>), position(position) {}

    ASMVM_INLINE LocalTensor operator[](uint32_t offset) const {
        LocalTensor rest = *this;
        offset /= asmvm::elements_in<T>;
        rest.start += offset, rest.size -= offset;
        return rest;
    }
    ASMVM_INLINE T& operator()(uint32_t index) const { return asmvm::whole_element(start, index); }
    // `z = x + y`.
    template <class Expression, class = decltype(Expression::assign_to)>
    ASMVM_INLINE void operator=(const Expression& expression) const { expression.assign_to(*this); }
    ASMVM_INLINE T GetValue(uint32_t index) const { return asmvm::whole_element(start, index); }
    template <class Value>
    ASMVM_INLINE void SetValue(uint32_t index, Value value) const { (*this)(index) = static_cast<T>(value); }
    template <class Other>
    ASMVM_INLINE LocalTensor<Other> ReinterpretCast() const {
        return LocalTensor<Other>::of(reinterpret_cast<Other*>(start), size * sizeof(T) / sizeof(Other), position);
    }
    ASMVM_INLINE uint64_t GetPhyAddr(uint32_t offset = 0) const { return reinterpret_cast<uint64_t>((*this)[offset].start); }
    ASMVM_INLINE uint32_t GetSize() const { return size * asmvm::elements_in<T>; }
    ASMVM_INLINE uint32_t GetLength() const { return size * sizeof(T); }
    ASMVM_INLINE void SetSize(uint32_t elements) { size = elements / asmvm::elements_in<T>; }
    ASMVM_INLINE void SetBufferLen(uint32_t bytes) { size = bytes / sizeof(T); }
    template <class Other>
    ASMVM_INLINE void SetAddrWithOffset(LocalTensor<Other>& source, uint32_t offset) {
        *this = of(reinterpret_cast<T*>(source.start + offset), source.GetLength() / sizeof(T), source.position);
    }
    ASMVM_INLINE void SetAddr(const TBuffAddr& address) {
        *this = LocalTensor(TPosition(address.logicPos), address.bufferAddr, address.dataLen / sizeof(T));
    }
    ASMVM_INLINE int32_t GetPosition() const { return int32_t(position); }
    ASMVM_INLINE void SetUserTag(TTagType) { asmvm_not_modelled("a tensor's user tag"); }
    ASMVM_INLINE TTagType GetUserTag() const { return asmvm_not_modelled("a tensor's user tag"), 0; }

    static ASMVM_INLINE LocalTensor of(T* start, uint32_t size, TPosition position) {
        LocalTensor tensor;
        tensor.start = start, tensor.size = size, tensor.position = position;
        return tensor;
    }
    // Calls choose their instructions by this, so it has to be a constant even for an element of an array.
    ASMVM_INLINE Hardware memory() const {
        const TPosition place = position;
        const int found = __builtin_constant_p(place) ? -1 : asmvm_memory_of(start);
        return found < 0 ? GetPhyType(place) : Hardware(found);
    }

    T* start = nullptr;
    uint32_t size = 0;
    TPosition position = TPosition::MAX;
};

template <class T>
class GlobalTensor : public asmvm::Shaped {
public:
    using PrimType = T;

    ASMVM_INLINE GlobalTensor() {}

    ASMVM_INLINE void SetGlobalBuffer(T* buffer, uint64_t elements = 0) { start = buffer, size = elements / asmvm::elements_in<T>; }
    ASMVM_INLINE GlobalTensor operator[](uint64_t offset) const {
        GlobalTensor rest = *this;
        offset /= asmvm::elements_in<T>;
        rest.start += offset, rest.size -= offset;
        return rest;
    }
    ASMVM_INLINE T& operator()(uint64_t index) const { return asmvm::whole_element(start, index); }
    ASMVM_INLINE T GetValue(uint64_t index) const { return asmvm::whole_element(start, index); }
    ASMVM_INLINE void SetValue(uint64_t index, T value) const { (*this)(index) = value; }
    template <class Other>
    ASMVM_INLINE GlobalTensor<Other> ReinterpretCast() const {
        GlobalTensor<Other> other;
        other.start = reinterpret_cast<Other*>(start), other.size = size * sizeof(T) / sizeof(Other);
        return other;
    }
    ASMVM_INLINE T* GetPhyAddr(uint64_t offset = 0) const { return (*this)[offset].start; }
    ASMVM_INLINE uint64_t GetSize() const { return size * asmvm::elements_in<T>; }
    // L2 changes only the time that a copy takes.
    template <CacheRwMode = CacheRwMode::RW>
    ASMVM_INLINE void SetL2CacheHint(CacheMode) {}

    T* start = nullptr;
    uint64_t size = 0;
};

}  // namespace AscendC

namespace asmvm {

template <class T>
ASMVM_INLINE auto at(const AscendC::LocalTensor<T>& tensor) { return at(tensor.start); }
template <class T>
ASMVM_INLINE auto at(const AscendC::GlobalTensor<T>& tensor) { return at(tensor.start); }

template <class Place>
ASMVM_INLINE auto stored_at(const Place& place) { return as_stored(at(place)); }

}  // namespace asmvm
