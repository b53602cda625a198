// A list of tensors in global memory: the offset of its pointers, a header and a shape for each tensor, then the pointers.
#pragma once

#include <asmvm/ascendc/tensors.h>

namespace AscendC {

template <class T>
class TensorDesc {
public:
    ASMVM_INLINE void SetShapeAddr(uint64_t* room) { shape = room; }
    ASMVM_INLINE uint64_t GetDim() const { return rank; }
    ASMVM_INLINE uint64_t GetIndex() const { return index; }
    ASMVM_INLINE uint64_t GetShape(uint32_t axis) const { return shape[axis]; }
    ASMVM_INLINE T* GetDataPtr() const { return *pointer; }
    // The library gives it a size in bytes.
    ASMVM_INLINE GlobalTensor<T> GetDataObj() const {
        uint32_t bytes = sizeof(T);
        for (uint32_t axis = 0; axis < rank; ++axis) bytes *= shape[axis];
        GlobalTensor<T> tensor;
        tensor.SetGlobalBuffer(GetDataPtr(), bytes);
        return tensor;
    }

private:
    friend class ListTensorDesc;
    uint32_t rank = 0, index = 0;
    uint64_t* shape = nullptr;
    T** pointer = nullptr;
};

class ListTensorDesc {
public:
    ASMVM_INLINE ListTensorDesc() {}
    ASMVM_INLINE ListTensorDesc(void* list, uint32_t = -1, uint32_t = -1) { Init(list); }

    ASMVM_INLINE void Init(void* list, uint32_t = -1, uint32_t = -1) {
        uint64_t* words = static_cast<uint64_t*>(list);
        headers = words + 1, pointers = words + words[0] / sizeof(uint64_t);
        rank = uint32_t(headers[0]);
        // The first header's upper half is the count. Where it is 0, each header has its own index there.
        count = headers[0] >> 32;
        if (count == 0) count = (*(pointers - (rank ? rank + 1 : 2)) >> 32) + 1;
    }
    ASMVM_INLINE uint32_t GetSize() const { return count; }

    template <class T>
    ASMVM_INLINE T* GetDataPtr(uint32_t index) const { return *pointer<T>(index); }
    template <class T>
    ASMVM_INLINE void GetDesc(TensorDesc<T>& desc, uint32_t index) const {
        desc.rank = rank, desc.index = index, desc.pointer = pointer<T>(index);
        for (uint32_t axis = 0; axis < rank; ++axis) desc.shape[axis] = headers[index * (rank + 1) + 1 + axis];
    }

private:
    template <class T>
    ASMVM_INLINE T** pointer(uint32_t index) const {
        asmvm_assert(index < count, "the list has no tensor of this index");
        return reinterpret_cast<T**>(pointers + index);
    }

    uint64_t *headers = nullptr, *pointers = nullptr;
    uint32_t rank = 0, count = 0;
};

}  // namespace AscendC
