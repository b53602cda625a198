// TPipe, its queues and buffers, and the allocator of kernels that do without it.
#pragma once

#include <asmvm/ascendc/sync.h>
#include <asmvm/ascendc/tensors.h>

namespace asmvm {

struct Handoff {
    pipe_t producer, consumer;
};

// The pipes that fill and empty the buffers of a queue between two memories.
constexpr Handoff handoff(AscendC::Hardware from, AscendC::Hardware to) {
    using H = AscendC::Hardware;
    if (from == H::GM) return {PIPE_MTE2, to == H::UB ? PIPE_V : to == H::L1 ? PIPE_MTE1 : PIPE_M};
    if (from == H::L1) return {PIPE_MTE1, to == H::UB ? PIPE_V : to == H::FIXBUF ? PIPE_FIX : PIPE_M};
    if (from == H::UB && to == H::GM) return {PIPE_V, PIPE_MTE3};
    if (from == H::UB) return to == H::UB ? Handoff{PIPE_MTE2, PIPE_MTE3} : Handoff{PIPE_MTE3, PIPE_MTE1};
    return {PIPE_M, PIPE_FIX};
}

constexpr AscendC::TPosition queue_source(AscendC::TPosition position) {
    using P = AscendC::TPosition;
    return position == P::A2                               ? P::A1
           : position == P::B2 || position == P::C2PIPE2GM ? P::B1
           : position == P::C2                             ? P::C1
           : position == P::CO1 || position == P::VECOUT   ? position
                                                           : P::GM;
}

constexpr AscendC::TPosition queue_destination(AscendC::TPosition position) {
    using P = AscendC::TPosition;
    return position == P::CO1 ? P::CO2 : position == P::VECOUT ? P::GM : position;
}

constexpr uint32_t whole_blocks(uint32_t bytes) { return (bytes + 31) / 32 * 32; }

}  // namespace asmvm

namespace AscendC {

template <TPosition Source, TPosition Destination, int32_t Depth, auto Config = 0>
class TQueBind {
public:
    static constexpr TPosition position = GetPhyType(Destination) == Hardware::GM ? Source : Destination;
    static constexpr asmvm::Handoff pipes = asmvm::handoff(GetPhyType(Source), GetPhyType(Destination));

    template <class T>
    ASMVM_INLINE LocalTensor<T> AllocTensor() {
        pipe_barrier(PIPE_ALL);
        return buffer<T>(allocated++);
    }
    template <class T>
    ASMVM_INLINE bool EnQue(const LocalTensor<T>&) { return true; }
    template <class T>
    ASMVM_INLINE LocalTensor<T> DeQue() {
        pipe_barrier(PIPE_ALL);
        return buffer<T>(dequeued++);
    }
    template <class T>
    ASMVM_INLINE void FreeTensor(LocalTensor<T>&) {}
    ASMVM_INLINE void FreeAllEvent() {}

    template <class T>
    ASMVM_INLINE LocalTensor<T> buffer(uint32_t turn) { return {position, address + turn % count * bytes, uint32_t(bytes / sizeof(T))}; }

    uint32_t address = 0, count = 0, bytes = 0, allocated = 0, dequeued = 0;
};

template <TPosition Position, int32_t Depth, auto Config = 0>
class TQue : public TQueBind<asmvm::queue_source(Position), asmvm::queue_destination(Position), Depth, Config> {};

template <TPosition Position = TPosition::LCM>
class TBuf {
public:
    template <class T>
    ASMVM_INLINE LocalTensor<T> Get() { return Get<T>(bytes / sizeof(T)); }
    template <class T>
    ASMVM_INLINE LocalTensor<T> Get(uint32_t size) { return {Position, address, size}; }
    template <class T>
    ASMVM_INLINE LocalTensor<T> GetWithOffset(uint32_t size, uint32_t offset) { return {Position, address + offset, size}; }

    uint32_t address = 0, bytes = 0;
};

class TPipe {
public:
    ASMVM_INLINE ~TPipe() { Destroy(); }
    template <class Queue>
    ASMVM_INLINE bool InitBuffer(Queue& queue, uint8_t count, uint32_t bytes) {
        queue.count = count, queue.bytes = asmvm::whole_blocks(bytes);
        queue.address = take(Queue::position, count * queue.bytes);
        return true;
    }
    template <TPosition Position>
    ASMVM_INLINE bool InitBuffer(TBuf<Position>& buffer, uint32_t bytes) {
        buffer.bytes = asmvm::whole_blocks(bytes);
        buffer.address = take(Position, buffer.bytes);
        return true;
    }
    template <auto Event>
    ASMVM_INLINE int8_t FetchEventID() { return 0; }
    template <class Event>
    ASMVM_INLINE int8_t FetchEventID(Event) { return 0; }
    ASMVM_INLINE void Destroy() { pipe_barrier(PIPE_ALL); }

private:
    ASMVM_INLINE uint32_t take(TPosition position, uint32_t bytes) { return (ends[int(GetPhyType(position))] += bytes) - bytes; }

    uint32_t ends[int(Hardware::MAX)] = {0, 0, 0, 0, 0, 0, 0, 0};
};

template <Hardware Memory = Hardware::UB>
class LocalMemAllocator {
public:
    ASMVM_INLINE uint32_t GetCurAddr() const { return end; }
    template <TPosition Position, class T>
    ASMVM_INLINE LocalTensor<T> Alloc(uint32_t size) {
        static_assert(GetPhyType(Position) == Memory, "the position is not in this allocator's memory");
        end += size * sizeof(T);
        return {Position, uint32_t(end - size * sizeof(T)), size};
    }
    template <TPosition Position, class T, uint32_t Size>
    ASMVM_INLINE LocalTensor<T> Alloc() { return Alloc<Position, T>(Size); }
    template <class T>
    ASMVM_INLINE LocalTensor<T> Alloc(uint32_t size) { return Alloc<usual[int(Memory)], T>(size); }
    template <class T, uint32_t Size>
    ASMVM_INLINE LocalTensor<T> Alloc() { return Alloc<T>(Size); }

private:
    using P = TPosition;
    static constexpr P usual[] = {P::GM, P::VECCALC, P::A1, P::A2, P::B2, P::CO1, P::C2, P::C2PIPE2GM};
    uint32_t end = 0;
};

}  // namespace AscendC

ASMVM_INLINE AscendC::TPipe* GetTPipePtr() { return reinterpret_cast<AscendC::TPipe*>(alignof(AscendC::TPipe)); }
