// TQue, TQueBind and TBuf. Their state is in the machine, so each object is only a few numbers.
#pragma once

#include <asmvm/ascendc/sync.h>
#include <asmvm/ascendc/tensors.h>

namespace asmvm {

// The pipes that fill and empty the buffers of a queue between two memories.
constexpr PipePair queue_pipes(AscendC::Hardware from, AscendC::Hardware to) {
    using H = AscendC::Hardware;
    if (from == H::GM) return {PIPE_MTE2, to == H::UB ? PIPE_V : to == H::L1 ? PIPE_MTE1 : PIPE_M};
    if (from == H::L1) return {PIPE_MTE1, to == H::UB ? PIPE_V : to == H::FIXBUF ? PIPE_FIX : PIPE_M};
    if (from == H::UB && to == H::GM) return {PIPE_V, PIPE_MTE3};
    if (from == H::UB) return to == H::UB ? PipePair{PIPE_MTE2, PIPE_MTE3} : PipePair{PIPE_MTE3, PIPE_MTE1};
    return {PIPE_M, PIPE_FIX};
}

// The same for the positions that one EnQue names. Only 3510's library tells those within UB apart.
constexpr PipePair handover_pipes(AscendC::TPosition from, AscendC::TPosition to) {
    using P = AscendC::TPosition;
    if (!has_vector_registers) return queue_pipes(GetPhyType(from), GetPhyType(to));
    auto pipe_at = [](P end, P other) {
        if (end == P::GM) return other == P::VECIN ? PIPE_MTE2 : PIPE_MTE3;
        if (other == P::GM || end == P::VECCALC) return PIPE_V;
        return end == P::VECIN ? PIPE_MTE2 : PIPE_MTE3;
    };
    return {pipe_at(from, to), pipe_at(to, from)};
}

constexpr AscendC::TPosition queue_source(AscendC::TPosition position) {
    using P = AscendC::TPosition;
    return position == P::A2                                                       ? P::A1
           : position == P::B2 || position == P::C2PIPE2GM                         ? P::B1
           : position == P::C2                                                     ? P::C1
           : position == P::CO1 || position == P::VECOUT || position == P::VECCALC ? position
                                                                                   : P::GM;
}

constexpr AscendC::TPosition queue_destination(AscendC::TPosition position) {
    using P = AscendC::TPosition;
    return position == P::CO1 ? P::CO2 : position == P::VECOUT ? P::GM : position;
}

constexpr bool has_memory(AscendC::Hardware memory) { return memory == AscendC::Hardware::UB ? ON_VECTOR : ON_CUBE; }
constexpr uint32_t whole_blocks(uint32_t bytes) { return (bytes + 31) / 32 * 32; }

// What a TPipe or a pool gives a queue beside its bytes.
struct Grant {
    int pool, first_mutex;
};

// What queues and TBufs have in common.
template <AscendC::TPosition Position>
struct Buffers {
    static constexpr AscendC::TPosition position = Position;
    static constexpr AscendC::Hardware memory = GetPhyType(Position);

    template <class T, class... Operands>
    ASMVM_INLINE AscendC::LocalTensor<T> receive(const char* mnemonic, const Operands&... operands) const {
        asmvm_begin(mnemonic);
        asmvm_integer(number);
        (put(operands), ...);
        void* start = asmvm_end_with_tensor(space_name(memory), storage_name<T>);
        return AscendC::LocalTensor<T>::of(static_cast<T*>(start), bytes / sizeof(T), Position);
    }

    // For the pools that a kernel writes itself.
    ASMVM_INLINE void InitStartBufHandle(AscendC::TBufHandle, uint8_t buffers, uint32_t) { count = buffers; }

    long long number = 0;
    uint32_t address = 0, bytes = 0, count = 0;
};

template <class T>
ASMVM_INLINE auto buffer_of(const AscendC::LocalTensor<T>& tensor) {
    if constexpr (type_name<T> != nullptr) return at(tensor);
    else return at(reinterpret_cast<uint8_t*>(tensor.start));
}

}  // namespace asmvm

namespace AscendC {

struct TQueConfig {
    bool nd2nz = false, nz2nd = false, scmBlockGroup = false;
    uint32_t bufferLen = 0, bufferNumber = 0, consumerSize = 0;
    TPosition consumer[8] = {};
    bool enableStaticEvtId = false, enableLoopQueue = false;
};

constexpr TQueConfig GetTQueConfig(const TQueConfig* config) { return *config; }
constexpr TQueConfig GetTQueConfig(int32_t mask) { return {bool(mask & 1), bool(mask & 2), bool(mask & 4)}; }
constexpr TQueConfig GetTQueConfig(bool nd2nz, bool nz2nd, bool group, uint32_t bytes, uint32_t buffers, uint32_t consumers,
                                   const TPosition[], bool staticIds, bool isLoop) {
    return {nd2nz, nz2nd, group, bytes, buffers, consumers, {}, staticIds, isLoop};
}

template <TPosition Source, TPosition Destination, int32_t Depth, auto Config = 0>
class TQueBind : public asmvm::Buffers<GetPhyType(Destination) == Hardware::GM ? Source : Destination> {
    static constexpr TQueConfig config = GetTQueConfig(Config);
    static constexpr asmvm::PipePair pipes = asmvm::queue_pipes(GetPhyType(Source), GetPhyType(Destination));
    // A core that lacks the pipes still works out the addresses, which it may use in a copy to the other kind.
    static constexpr bool orders = asmvm::has_memory(TQueBind::memory) && asmvm::has_pipe(pipes.from) && asmvm::has_pipe(pipes.to);

public:
    static constexpr bool uses_mutexes = asmvm::has_vector_registers && orders &&
                                         (TQueBind::memory == Hardware::UB || Destination == TPosition::TSCM ||
                                          config.enableStaticEvtId);

    template <class T>
    ASMVM_INLINE LocalTensor<T> AllocTensor() {
        if constexpr (orders) return this->template receive<T>("ALLOC");
        else return in_turn<T>(allocated++);
    }
    template <class T>
    ASMVM_INLINE void AllocTensor(LocalTensor<T>& tensor) { tensor = AllocTensor<T>(); }

    template <class T>
    ASMVM_INLINE bool EnQue(const LocalTensor<T>& tensor) {
        if constexpr (orders) asmvm::instruction("ENQUE", this->number, asmvm::buffer_of(tensor));
        return true;
    }
    template <TPosition From, TPosition To, class T>
    ASMVM_INLINE bool EnQue(const LocalTensor<T>& tensor) {
        if constexpr (orders) asmvm::instruction("ENQUE", this->number, asmvm::buffer_of(tensor), from<From, To>(), to<From, To>());
        return true;
    }

    template <class T>
    ASMVM_INLINE LocalTensor<T> DeQue() {
        static_assert(Depth != 0, "a queue of depth 0 keeps no order, so its DeQue takes the tensor");
        if constexpr (orders) return this->template receive<T>("DEQUE");
        else return in_turn<T>(dequeued++);
    }
    template <TPosition From, TPosition To, class T>
    ASMVM_INLINE LocalTensor<T> DeQue() {
        if constexpr (orders) return this->template receive<T>("DEQUE", from<From, To>(), to<From, To>());
        else return in_turn<T>(dequeued++);
    }
    template <class T>
    ASMVM_INLINE void DeQue(LocalTensor<T>& tensor) {
        static_assert(Depth == 0, "only a queue of depth 0 is told which tensor to dequeue");
        if constexpr (orders) this->template receive<T>("DEQUE", asmvm::buffer_of(tensor));
    }

    template <class T>
    ASMVM_INLINE void FreeTensor(const LocalTensor<T>& tensor) {
        if constexpr (orders) asmvm::instruction("FREE", this->number, asmvm::buffer_of(tensor));
    }
    ASMVM_INLINE void FreeAllEvent() {
        if constexpr (orders) asmvm::instruction("DRAIN_QUEUE", this->number);
    }

    ASMVM_INLINE int32_t GetTensorCountInQue() { return buffers_that_are("enqueued"); }
    ASMVM_INLINE bool HasTensorInQue() { return GetTensorCountInQue() > 0; }
    ASMVM_INLINE bool VacantInQue() { return GetTensorCountInQue() < Depth; }
    ASMVM_INLINE bool HasIdleBuffer() { return buffers_that_are("free") > 0; }

    template <class Pool>
    ASMVM_INLINE void InitBufHandle(Pool* pool, uint32_t index, TBufHandle, uint32_t start, uint32_t length) {
        if (index == 0) declare(pool->pool.template grant<TQueBind>(this->count), this->count, length, start);
        else asmvm_assert(start == this->address + index * this->bytes, "gaps between a pool's buffers are not modelled");
    }

    // With one address, the buffers lie end to end.
    template <class... Others>
    ASMVM_INLINE void declare(asmvm::Grant grant, uint32_t buffers, uint32_t length, uint32_t first, Others... others) {
        if constexpr (config.consumerSize > 1 || config.enableLoopQueue) {
            asmvm_not_modelled("a queue with several consumers, or one that shares its buffers in a loop,");
        } else if constexpr (Destination == TPosition::TSCM && Source != TPosition::GM) {
            asmvm_not_modelled("a TSCM queue that a vector core fills");
        } else if constexpr (!orders && sizeof...(Others) > 0) {
            asmvm_not_modelled("a list of addresses for a queue of the other kind of core");
        }
        this->address = first, this->bytes = asmvm::whole_blocks(length), this->count = buffers;
        allocated = dequeued = 0;
        if constexpr (orders) {
            this->number = asmvm_new_queue(asmvm::space_name(this->memory), asmvm::pipe_name(pipes.from),
                                           asmvm::pipe_name(pipes.to), Depth, this->bytes, buffers, grant.first_mutex, grant.pool,
                                           int64_t(first), int64_t(others)...);
        }
    }

private:
    template <TPosition From, TPosition To>
    static ASMVM_INLINE auto from() { return asmvm::option("from", asmvm::pipe_name(asmvm::handover_pipes(From, To).from)); }
    template <TPosition From, TPosition To>
    static ASMVM_INLINE auto to() { return asmvm::option("to", asmvm::pipe_name(asmvm::handover_pipes(From, To).to)); }

    template <class T>
    ASMVM_INLINE LocalTensor<T> in_turn(uint32_t turn) const {
        return {this->position, this->address + turn % this->count * this->bytes, uint32_t(this->bytes / sizeof(T) * asmvm::elements_in<T>)};
    }

    ASMVM_INLINE int32_t buffers_that_are(const char* phase) const {
        if constexpr (!orders) asmvm_not_modelled("counting the buffers of a queue of the other kind of core");
        asmvm_begin("COUNT_BUFFERS");
        asmvm_integer(this->number);
        asmvm_word(phase);
        return asmvm_end_with_result("i64");
    }

    uint32_t allocated = 0, dequeued = 0;
};

template <TPosition Position, int32_t Depth, auto Config = 0>
class TQue : public TQueBind<asmvm::queue_source(Position), asmvm::queue_destination(Position), Depth, Config> {};

template <TPosition Source, int32_t Depth = 1, auto Config = 0>
using TSCM = TQueBind<Source, TPosition::TSCM, Depth, Config>;

template <TPosition Position = TPosition::LCM>
class TBuf : public asmvm::Buffers<Position> {
    static constexpr bool is_here = asmvm::has_memory(TBuf::memory);

public:
    template <class T>
    ASMVM_INLINE LocalTensor<T> Get() {
        if constexpr (is_here) return this->template receive<T>("ALLOC");
        else return {Position, this->address, uint32_t(this->bytes / sizeof(T) * asmvm::elements_in<T>)};
    }
    template <class T>
    ASMVM_INLINE LocalTensor<T> Get(uint32_t size) { return GetWithOffset<T>(size, 0); }
    template <class T>
    ASMVM_INLINE LocalTensor<T> GetWithOffset(uint32_t size, uint32_t offset) {
        return LocalTensor<T>::of(reinterpret_cast<T*>(reinterpret_cast<uint8_t*>(Get<T>().start) + offset), size, Position);
    }

    // It can stand in for a queue, and then orders nothing.
    template <class T> ASMVM_INLINE LocalTensor<T> AllocTensor() { return Get<T>(); }
    template <class T> ASMVM_INLINE LocalTensor<T> DeQue() { return Get<T>(); }
    template <class T> ASMVM_INLINE void EnQue(const LocalTensor<T>&) {}
    template <class T> ASMVM_INLINE void FreeTensor(const LocalTensor<T>&) {}

    template <class Pool>
    ASMVM_INLINE void InitBufHandle(Pool*, uint32_t, TBufHandle, uint32_t start, uint32_t length) { declare(length, start); }

    ASMVM_INLINE void declare(uint32_t length, uint32_t start) {
        this->address = start, this->bytes = asmvm::whole_blocks(length);
        if constexpr (is_here) {
            this->number = asmvm_new_queue(asmvm::space_name(this->memory), "", "", 0, this->bytes, 1, -1, 0, int64_t(start));
        }
    }
};

template <pipe_t From, pipe_t To>
class TQueSync {
public:
    ASMVM_INLINE void SetFlag(TEventID id) { set_flag(From, To, id); }
    ASMVM_INLINE void WaitFlag(TEventID id) { wait_flag(From, To, id); }
};

}  // namespace AscendC
