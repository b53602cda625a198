// What shares out a core's memories: TPipe, its pools, and the allocator of kernels that do without it.
#pragma once

#include <tuple>

#include <asmvm/ascendc/queues.h>

namespace asmvm {

// A stretch of one memory, with the mutex ids that its queues use on 3510.
template <AscendC::TPosition Position, uint32_t MostBuffers>
class Pool {
public:
    static constexpr AscendC::TPosition poolPos = Position;
    static constexpr uint32_t bufSize = MostBuffers;

    ASMVM_INLINE void place(uint32_t address, uint32_t length, int id, int mutex) {
        start = next = address, end = address + whole_blocks(length);
        number = id, first_mutex = next_mutex = mutex;
    }
    template <class Other>
    ASMVM_INLINE void share(const Other& other, uint32_t length, int id) {
        asmvm_assert(whole_blocks(length) <= other.end - other.start, "this pool is larger than the one whose bytes it shares");
        place(other.start, other.end - other.start, id, other.next_mutex);
    }
    ASMVM_INLINE uint32_t take(uint32_t length) {
        asmvm_assert(number != 0, "this pool has not been given any bytes; call InitBufPool first");
        asmvm_assert(length <= end - next, "the pool has too few bytes left for this");
        return (next += length) - length;
    }
    template <class Queue>
    ASMVM_INLINE Grant grant(uint32_t buffers) { return {number, Queue::uses_mutexes ? mutexes(buffers) : -1}; }
    ASMVM_INLINE int mutexes(int count) { return (next_mutex += count) - count; }

    ASMVM_INLINE void drain() const {
        if (number) instruction("RESET_QUEUES", number);
    }
    ASMVM_INLINE void reset() {
        drain();
        if constexpr (has_vector_registers && ON_VECTOR && GetPhyType(Position) == AscendC::Hardware::UB) {
            pipe_barrier(PIPE_MTE2);
            pipe_barrier(PIPE_MTE3);
        }
        next = start, next_mutex = first_mutex;
    }

    uint32_t start = 0, next = 0, end = 0;
    int number = 0, first_mutex = 0, next_mutex = 0;
};

// A core has one TPipe at a time. Its state is kept apart, so that GetTPipePtr lets no kernel's object escape.
struct PipeState {
    static inline uint32_t ends[int(AscendC::Hardware::MAX)], shared_l1_bytes;
    static inline int pools;
    static inline bool is_open;
};

}  // namespace asmvm

// For a kernel's own class of pool.
#define EXTERN_IMPL_BUFPOOL(Class, Position, MostBuffers)                                                   \
public:                                                                                                     \
    ASMVM_INLINE ~Class() { pool.drain(); }                                                                 \
    ASMVM_INLINE void Init() {}                                                                             \
    ASMVM_INLINE void Reset() { pool.reset(), buffers = 0; }                                                \
    ASMVM_INLINE AscendC::TBufHandle GetBufHandle(uint8_t) { return nullptr; }                              \
    ASMVM_INLINE uint32_t GetCurAddr() { return pool.next; }                                                \
    ASMVM_INLINE void SetCurAddr(uint32_t address) { pool.next = address; }                                 \
    ASMVM_INLINE uint8_t GetCurBufSize() { return buffers; }                                                \
    ASMVM_INLINE void SetCurBufSize(uint8_t count) { buffers = count; }                                     \
    uint8_t buffers = 0;                                                                                    \
    asmvm::Pool<Position, MostBuffers> pool

namespace AscendC {

template <TPosition Position, uint32_t MostBuffers = 4>
class TBufPool {
public:
    ASMVM_INLINE ~TBufPool() { pool.drain(); }

    template <class Queue>
    ASMVM_INLINE bool InitBuffer(Queue& queue, uint8_t count, uint32_t bytes) {
        queue.declare(pool.template grant<Queue>(count), count, bytes, pool.take(count * asmvm::whole_blocks(bytes)));
        return true;
    }
    template <TPosition Where>
    ASMVM_INLINE bool InitBuffer(TBuf<Where>& buffer, uint32_t bytes) {
        buffer.declare(bytes, pool.take(asmvm::whole_blocks(bytes)));
        return true;
    }
    template <class Part>
    ASMVM_INLINE bool InitBufPool(Part& part, uint32_t bytes) {
        part.pool.place(pool.take(asmvm::whole_blocks(bytes)), bytes, ++asmvm::PipeState::pools, pool.mutexes(part.pool.bufSize));
        return true;
    }
    template <class Part, class Other>
    ASMVM_INLINE bool InitBufPool(Part& part, uint32_t bytes, Other& other) {
        part.pool.share(other.pool, bytes, ++asmvm::PipeState::pools);
        return true;
    }
    ASMVM_INLINE void Reset() { pool.reset(); }

    asmvm::Pool<Position, MostBuffers> pool;
};

class TPipe {
    using State = asmvm::PipeState;
    // The library keeps the first flags from M to MTE1 set, for its matrix products.
    static constexpr bool primes_cube = g_coreType == AIC;
    static constexpr uint32_t L1_BYTES = 512 * 1024;

public:
    ASMVM_INLINE TPipe() {
        InitSocState();
        Init();
    }
    ASMVM_INLINE ~TPipe() {
        if (State::is_open) Destroy();
    }

    ASMVM_INLINE void Init() {
        forget();
        State::is_open = true;
        if constexpr (primes_cube) prime(), prime(), prime();
    }
    ASMVM_INLINE void DestroyWithoutPipeAll() {
        asmvm::instruction("RESET_QUEUES");
        if constexpr (primes_cube) wait_flag(PIPE_M, PIPE_MTE1, 0), wait_flag(PIPE_M, PIPE_MTE1, 1), wait_flag(PIPE_M, PIPE_MTE1, 2);
        State::is_open = false;
    }
    ASMVM_INLINE void Destroy() {
        DestroyWithoutPipeAll();
        pipe_barrier(PIPE_ALL);
    }
    ASMVM_INLINE void Reset() {
        asmvm::instruction("RESET_QUEUES");
        if constexpr (asmvm::has_vector_registers && g_coreType == AIV) {
            get_buf(PIPE_V, 0), rls_buf(PIPE_V, 0), get_buf(PIPE_MTE3, 0), rls_buf(PIPE_MTE3, 0);
            pipe_barrier(PIPE_MTE2), pipe_barrier(PIPE_MTE3);
        }
        InitSocState();
        forget();
    }

    template <class Queue>
    ASMVM_INLINE bool InitBuffer(Queue& queue, uint8_t count, uint32_t bytes) {
        queue.declare(grant<Queue>(count), count, bytes, take<Queue::position>(count * asmvm::whole_blocks(bytes)));
        return true;
    }
    // Each buffer is given as its address and its length. All count as being as long as the longest.
    template <class Queue, class Address, class Length, class... Others>
    ASMVM_INLINE bool InitBuffer(Queue& queue, const std::tuple<Address, Length>& first, const Others&... others) {
        constexpr uint32_t count = 1 + sizeof...(Others);
        uint32_t bytes = std::get<1>(first);
        ((bytes = uint32_t(std::get<1>(others)) > bytes ? std::get<1>(others) : bytes), ...);
        queue.declare(grant<Queue>(count), count, bytes, std::get<0>(first), std::get<0>(others)...);
        return true;
    }
    template <TPosition Position>
    ASMVM_INLINE bool InitBuffer(TBuf<Position>& buffer, uint32_t bytes) {
        buffer.declare(bytes, take<Position>(asmvm::whole_blocks(bytes)));
        return true;
    }
    template <class Part>
    ASMVM_INLINE bool InitBufPool(Part& part, uint32_t bytes) {
        using Pool = decltype(part.pool);
        const int first_mutex = asmvm::has_vector_registers ? mutexes(Pool::bufSize) : 0;
        part.pool.place(take<Pool::poolPos>(asmvm::whole_blocks(bytes)), bytes, ++State::pools, first_mutex);
        return true;
    }
    template <class Part, class Other>
    ASMVM_INLINE bool InitBufPool(Part& part, uint32_t bytes, Other& other) {
        part.pool.share(other.pool, bytes, ++State::pools);
        return true;
    }

    template <HardEvent Event>
    ASMVM_INLINE TEventID AllocEventID() { return event_id("ALLOC_EVENT", Event); }
    template <HardEvent Event>
    ASMVM_INLINE TEventID FetchEventID() { return event_id("FETCH_EVENT", Event); }
    ASMVM_INLINE TEventID FetchEventID(HardEvent event) { return event_id("FETCH_EVENT", event); }
    template <HardEvent Event>
    ASMVM_INLINE void ReleaseEventID(TEventID id) {
        constexpr auto pipes = asmvm::EVENT_PIPES[int(Event)];
        if constexpr (asmvm::has_pipe(pipes.from) && asmvm::has_pipe(pipes.to)) {
            asmvm::instruction("RELEASE_EVENT", asmvm::pipe_name(pipes.from), asmvm::pipe_name(pipes.to), id);
        }
    }
    ASMVM_INLINE MutexID AllocMutexID() { return AscendC::AllocMutexID(); }
    ASMVM_INLINE void ReleaseMutexID(MutexID id) { AscendC::ReleaseMutexID(id); }

    template <TPosition Position, class T>
    ASMVM_INLINE LocalTensor<T> GetAbsAddr(int32_t offset, int32_t size) const { return {Position, uint32_t(offset), uint32_t(size)}; }

    template <class... Arguments>
    ASMVM_INLINE void InitSpmBuffer(const Arguments&...) { asmvm_not_modelled("the spill buffer of a TPipe"); }
    template <class... Arguments>
    ASMVM_INLINE void WriteSpmBuffer(const Arguments&...) { InitSpmBuffer(); }
    template <class... Arguments>
    ASMVM_INLINE void ReadSpmBuffer(const Arguments&...) { InitSpmBuffer(); }

private:
    static ASMVM_INLINE void forget() {
        __builtin_memset(State::ends, 0, sizeof State::ends);
        State::shared_l1_bytes = State::pools = Mutex::allocated = 0;
    }
    ASMVM_INLINE void prime() { set_flag(PIPE_M, PIPE_MTE1, AllocEventID<HardEvent::M_MTE1>()); }

    template <TPosition Position>
    static ASMVM_INLINE uint32_t take(uint32_t bytes) {
        if constexpr (Position == TPosition::TSCM) return L1_BYTES - (State::shared_l1_bytes += bytes);
        else return (State::ends[int(GetPhyType(Position))] += bytes) - bytes;
    }
    template <class Queue>
    static ASMVM_INLINE asmvm::Grant grant(uint32_t buffers) { return {0, Queue::uses_mutexes ? mutexes(buffers) : -1}; }
    // Consecutive ids, above all that are taken.
    static ASMVM_INLINE int mutexes(uint32_t count) {
        const int first = 63 - __builtin_clzll(uint64_t(Mutex::allocated) << 1 | 1);
        asmvm_assert(first + count <= MAX_MUTEXID + 1u, "each buffer of a queue needs a mutex id, and all 28 are taken");
        Mutex::allocated |= uint32_t((1ull << count) - 1) << first;
        return first;
    }

    static ASMVM_INLINE TEventID event_id(const char* mnemonic, HardEvent event) {
        const auto pipes = asmvm::EVENT_PIPES[int(event)];
        if (!asmvm::has_pipe(pipes.from) || !asmvm::has_pipe(pipes.to)) return 0;
        const char *from = asmvm::pipe_name(pipes.from), *to = asmvm::pipe_name(pipes.to);
        asmvm_begin(mnemonic);
        asmvm_word(from);
        asmvm_word(to);
        return asmvm_end_with_result("i64");
    }
};

// All of UB that the TPipe has not given out. It is not taken, so the next call gives the same bytes.
template <class T, TPosition Position>
ASMVM_INLINE bool PopStackBuffer(LocalTensor<T>& tensor) {
    static_assert(GetPhyType(Position) == Hardware::UB, "only UB has a stack buffer");
    // On 2201 the last bytes hold a message to the cube core.
    constexpr uint32_t end = TOTAL_UB_SIZE - (asmvm::has_vector_registers ? 0 : 128);
    const uint32_t start = asmvm::PipeState::ends[int(Hardware::UB)];
    asmvm_assert(start < end, "the TPipe has given out all of UB, so there is no stack buffer");
    tensor = LocalTensor<T>(Position, start, (end - start) / sizeof(T));
    return true;
}

template <Hardware Memory = Hardware::UB>
class LocalMemAllocator {
public:
    ASMVM_INLINE uint32_t GetCurAddr() const { return end; }
    template <TPosition Position, class T>
    ASMVM_INLINE LocalTensor<T> Alloc(uint32_t size) {
        static_assert(GetPhyType(Position) == Memory, "the position is not in this allocator's memory");
        end += size * sizeof(T) / asmvm::elements_in<T>;
        return {Position, uint32_t(end - size * sizeof(T) / asmvm::elements_in<T>), size};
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

ASMVM_INLINE AscendC::TPipe* GetTPipePtr() {
    static char anywhere;
    return reinterpret_cast<AscendC::TPipe*>(&anywhere);
}
