// Flags and barriers, within a core and between cores.
#pragma once

#include <asmvm/ascendc/system.h>

#define ASMVM_HARD_EVENTS(X)                                                                                               \
    X(MTE2, MTE1) X(MTE1, MTE2) X(MTE1, M) X(M, MTE1) X(MTE2, V) X(V, MTE2) X(MTE3, V) X(V, MTE3) X(M, V) X(V, M) X(V, V)  \
    X(MTE3, MTE1) X(MTE1, MTE3) X(MTE1, V) X(MTE2, M) X(M, MTE2) X(V, MTE1) X(M, FIX) X(FIX, M) X(MTE3, MTE2)              \
    X(MTE2, MTE3) X(S, V) X(V, S) X(S, MTE2) X(MTE2, S) X(S, MTE3) X(MTE3, S) X(MTE2, FIX) X(FIX, MTE2) X(FIX, S) X(M, S)  \
    X(FIX, MTE3) X(MTE1, FIX) X(FIX, MTE1) X(FIX, FIX)

namespace AscendC {

#define ASMVM_EVENT(from, to) from##_##to,
enum class HardEvent : uint8_t { ASMVM_HARD_EVENTS(ASMVM_EVENT) MAX };
#undef ASMVM_EVENT
enum class MemDsbT : uint8_t { ALL, DDR, UB, SEQ };

}  // namespace AscendC

namespace asmvm {

struct PipePair {
    pipe_t from, to;
};

#define ASMVM_EVENT(from, to) {PIPE_##from, PIPE_##to},
constexpr PipePair EVENT_PIPES[] = {ASMVM_HARD_EVENTS(ASMVM_EVENT)};
#undef ASMVM_EVENT

// Every core of a mixed kernel runs the same code, and passes over what concerns a pipe of the other kind.
constexpr bool has_pipe(pipe_t pipe) {
    if (pipe == PIPE_M || pipe == PIPE_MTE1 || pipe == PIPE_FIX) return ON_CUBE;
    if (pipe == PIPE_MTE3 && has_vector_registers) return ON_VECTOR;
    return pipe != PIPE_V || ON_VECTOR;
}

}  // namespace asmvm

namespace AscendC {

template <pipe_t Pipe>
ASMVM_INLINE void PipeBarrier() {
    static_assert(Pipe != PIPE_S, "PipeBarrier cannot name PIPE_S");
    if constexpr (asmvm::has_pipe(Pipe) && !(Pipe == PIPE_V && asmvm::has_vector_registers)) pipe_barrier(Pipe);
}

template <HardEvent Event>
ASMVM_INLINE void SetFlag(int32_t id) {
    constexpr auto pipes = asmvm::EVENT_PIPES[int(Event)];
    if constexpr (Event == HardEvent::V_V) PipeBarrier<PIPE_V>();
    else if constexpr (asmvm::has_pipe(pipes.from) && asmvm::has_pipe(pipes.to)) set_flag(pipes.from, pipes.to, id);
}

template <HardEvent Event>
ASMVM_INLINE void WaitFlag(int32_t id) {
    constexpr auto pipes = asmvm::EVENT_PIPES[int(Event)];
    if constexpr (Event != HardEvent::V_V && asmvm::has_pipe(pipes.from) && asmvm::has_pipe(pipes.to)) {
        wait_flag(pipes.from, pipes.to, id);
    }
}

template <MemDsbT Scope>
ASMVM_INLINE void DataSyncBarrier() { dsb(mem_dsb_t(Scope)); }

template <uint8_t Mode, pipe_t Pipe>
ASMVM_INLINE void CrossCoreSetFlag(uint16_t id) {
    if constexpr (asmvm::has_pipe(Pipe)) asmvm::instruction("set_cross_flag", asmvm::pipe_name(Pipe), id, Mode);
}

template <uint8_t Mode = 0, pipe_t Pipe = PIPE_S>
ASMVM_INLINE void CrossCoreWaitFlag(uint16_t id) {
    if constexpr (!asmvm::has_vector_registers) wait_flag_dev(id);
    else if constexpr (Mode == asmvm::CUBE_AND_ONE_VECTOR) wait_intra_block(Pipe, id);
    else if constexpr (asmvm::has_pipe(Pipe)) wait_flag_dev(Pipe, id);
}

struct SyncAllConfig {
    pipe_t triggerPipe, waitPipe;
};
inline constexpr SyncAllConfig DEFAULT_SYNC_ALL_CONFIG = {PIPE_ALL, PIPE_ALL};

template <bool VectorsOnly = true, const SyncAllConfig& Config = DEFAULT_SYNC_ALL_CONFIG>
ASMVM_INLINE void SyncAll() {
    constexpr pipe_t trigger = Config.triggerPipe, waiter = Config.waitPipe;
    if constexpr (!VectorsOnly) {
        asmvm::instruction("SYNCALL");
    } else if constexpr (trigger == PIPE_ALL && waiter == PIPE_ALL) {
        asmvm::on_vector("SYNCALL", asmvm::option("cores", "alike"));
    } else if constexpr (asmvm::ON_VECTOR) {
        constexpr int ALL_BLOCKS = 0, VECTORS_MEET = 14;
        PipeBarrier<trigger>();
        CrossCoreSetFlag<ALL_BLOCKS, trigger == PIPE_ALL ? PIPE_MTE3 : trigger>(VECTORS_MEET);
        CrossCoreWaitFlag<ALL_BLOCKS, waiter == PIPE_ALL ? PIPE_S : waiter>(VECTORS_MEET);
    }
}

// These act only where the vendor's tools fuse several kernels into one.
template <pipe_t = PIPE_MTE3, pipe_t = PIPE_FIX, bool Force = false>
ASMVM_INLINE void SetNextTaskStart() {}
template <bool Force = false>
ASMVM_INLINE void WaitPreTaskEnd() {}
ASMVM_INLINE void SetSyncBaseAddr(uint64_t) {}

template <int Count = 1>
ASMVM_INLINE void Nop() {
    if constexpr (asmvm::has_vector_registers && Count > 0) PipeBarrier<PIPE_ALL>();
}

using MutexID = uint8_t;
constexpr MutexID MAX_MUTEXID = 27;

// On 2201 the library's do nothing.
class Mutex {
public:
    template <pipe_t Pipe>
    static ASMVM_INLINE void Lock(MutexID id) {
        if constexpr (asmvm::has_vector_registers && asmvm::has_pipe(Pipe)) get_buf(Pipe, id);
    }
    template <pipe_t Pipe>
    static ASMVM_INLINE void Unlock(MutexID id) {
        if constexpr (asmvm::has_vector_registers && asmvm::has_pipe(Pipe)) rls_buf(Pipe, id);
    }

    static inline uint32_t allocated = 0;
};

ASMVM_INLINE MutexID AllocMutexID() {
    const MutexID id = __builtin_ctz(~Mutex::allocated);
    asmvm_assert(id <= MAX_MUTEXID, "all 28 mutex ids are allocated");
    Mutex::allocated |= 1u << id;
    return id;
}
ASMVM_INLINE void ReleaseMutexID(MutexID id) { Mutex::allocated &= ~(1u << id); }

}  // namespace AscendC
