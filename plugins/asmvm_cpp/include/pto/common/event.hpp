// Events: flags between pipes, named by the operations that they order.
#pragma once

#include <asmvm/core.h>
#include <pto/common/type.hpp>

#define EVENT_ID_MAX 8

// Defined in asmvm/cross_core.h, which builds on this header.
ASMVM_INLINE void ffts_cross_core_sync(pipe_t pipe, uint64_t message);
ASMVM_INLINE void wait_flag_dev(int64_t id);
ASMVM_INLINE void set_intra_block(pipe_t pipe, int64_t id);
ASMVM_INLINE void wait_intra_block(pipe_t pipe, int64_t id);

namespace pto {

// Grouped by pipe.
enum class Op : uint16_t {
    // S
    SCALAR, SETFMATRIX, SET_IMG2COL_PADDING, SET_IMG2COL_RPT, TCI, TRESHAPE,
    // V
    MGATHER_VEC, MSCATTER, TABS, TADD, TADDDEQRELU, TADDRELUCONV, TADDS, TAND, TANDS, TAXPY, TCMP, TCMPS, TCOLARGMAX,
    TCOLARGMIN, TCOLEXPAND, TCOLEXPANDADD, TCOLEXPANDDIV, TCOLEXPANDEXPDIF, TCOLEXPANDMAX, TCOLEXPANDMIN, TCOLEXPANDMUL,
    TCOLEXPANDSUB, TCOLMAX, TCOLMIN, TCOLPROD, TCOLSUM, TCONCAT, TCVT, TDEINTERLEAVE, TDEQUANT, TDIV, TDIVS, TEXP,
    TEXPANDS, TFILLPAD_VEC, TFMOD, TFMODS, TFUSEDMULADD, TFUSEDMULADDRELU, TGATHER, TGATHERB, THISTOGRAM, TINTERLEAVE,
    TLOG, TLRELU, TMAX, TMAXS, TMIN, TMINS, TMOV_V2V, TMRGSORT, TMUL, TMULADDDST, TMULS, TNEG, TNOT, TOR, TORS,
    TPAIRREDUCESUM, TPARTADD, TPARTARGMAX, TPARTARGMIN, TPARTMAX, TPARTMIN, TPARTMUL, TPOW, TPOWS, TPRELU, TQUANT,
    TRANDOM, TRECIP, TRELU, TREM, TREMS, TROWARGMAX, TROWARGMIN, TROWEXPAND, TROWEXPANDADD, TROWEXPANDDIV,
    TROWEXPANDEXPDIF, TROWEXPANDMAX, TROWEXPANDMIN, TROWEXPANDMUL, TROWEXPANDSUB, TROWMAX, TROWMIN, TROWPROD, TROWSUM,
    TRSQRT, TSCATTER, TSEL, TSELS, TSHL, TSHLS, TSHR, TSHRS, TSORT32, TSQRT, TSUB, TSUBRELU, TSUBRELUCONV, TSUBS,
    TTRANS, TTRI, TXOR, TXORS, VECTOR,
    // M
    TGEMV, TMATMUL,
    // MTE1
    TEXTRACT_M2LR, TIMG2COL, TMOV_M2B, TMOV_M2L, TMOV_M2R,
    // MTE2
    MGATHER_MAT, TEXPANDS_MAT, TFILLPAD_MAT, TLOAD, TPREFETCH,
    // MTE3
    TSTORE_MAT, TSTORE_VEC,
    // FIX
    TEXTRACT_A2M, TEXTRACT_V2M, TINSERT_A2M, TMOV_A2M, TMOV_A2V, TMOV_M2S, TMOV_V2M, TSTORE_ACC,
    OP_COUNT
};

constexpr pipe_t pipe_of(Op op) {
    if (op <= Op::TRESHAPE) return PIPE_S;
    if (op <= Op::VECTOR) return PIPE_V;
    if (op <= Op::TMATMUL) return PIPE_M;
    if (op <= Op::TMOV_M2R) return PIPE_MTE1;
    if (op <= Op::TPREFETCH) return PIPE_MTE2;
    if (op <= Op::TSTORE_VEC) return PIPE_MTE3;
    if (op <= Op::TSTORE_ACC) return PIPE_FIX;
    return PIPE_ALL;
}

template <Op Which>
struct OpPipeEntry {
    static constexpr pipe_t pipe = pipe_of(Which);
};

// What an instruction returns. Assigning it to an event sets the event's flag.
struct RecordEvent {};

// Deals out the flags between two pipes in turn.
template <pipe_t From, pipe_t To>
class EventIdCounter {
    static inline unsigned next = 0;

public:
    static ASMVM_INLINE event_t PeekNextId() { return event_t(next % EVENT_ID_MAX); }
    static ASMVM_INLINE event_t GetNextId() { return event_t(next++ % EVENT_ID_MAX); }
    static ASMVM_INLINE void Reset() { next = 0; }
};

struct EventBaseTag {};
template <class T>
struct is_event : std::is_base_of<EventBaseTag, T> {};
template <class... Ts>
inline constexpr bool all_events_v = (__is_base_of(EventBaseTag, Ts) && ...);

template <Op Source, Op Destination, bool AutoToken = true, event_t Id = EVENT_ID0>
struct Event : EventBaseTag {
    static constexpr Op srcOp = Source, dstOp = Destination;
    static constexpr pipe_t srcPipe = pipe_of(Source), dstPipe = pipe_of(Destination);
    static constexpr bool isSamePipe = srcPipe == dstPipe;
    static constexpr bool leaves_vector = Source == Op::TMOV_V2M || Source == Op::TEXTRACT_V2M;
#ifdef PTO_NPU_ARCH_A2A3
    static constexpr bool IsCrossCore = (Source == Op::TMOV_A2V && dstPipe == PIPE_V)
            || (leaves_vector && dstPipe == PIPE_MTE1);
    static constexpr bool is_barrier = isSamePipe;
#else
    static constexpr bool IsCrossCore = Source == Op::TMOV_A2V || leaves_vector;
    static constexpr bool is_barrier = isSamePipe && (srcPipe == PIPE_MTE2 || srcPipe == PIPE_MTE3);
#endif
    static_assert(!(IsCrossCore && AutoToken), "an event between cores needs an id of its own");

    const event_t token = AutoToken && !isSamePipe ? EventIdCounter<srcPipe, dstPipe>::GetNextId() : Id;

    ASMVM_INLINE Event() {}
    ASMVM_INLINE Event(RecordEvent) { Init(); }
    ASMVM_INLINE Event& operator=(RecordEvent) { return Init(); }
    ASMVM_INLINE Event& InitAddr(uint64_t) { return *this; }

    template <uint8_t CrossCoreId = 0xff>
    ASMVM_INLINE Event& Init() {
        if constexpr (IsCrossCore) signal<CrossCoreId>();
        else if constexpr (!isSamePipe) set_flag(srcPipe, dstPipe, token);
        return *this;
    }
    template <uint8_t CrossCoreId = 0xff>
    ASMVM_INLINE Event& Record() { return Init<CrossCoreId>(); }

    template <uint8_t CrossCoreId = 0xff>
    ASMVM_INLINE Event& Wait() {
        if constexpr (IsCrossCore) await<CrossCoreId>();
        else if constexpr (is_barrier) pipe_barrier(srcPipe);
        else if constexpr (!isSamePipe) wait_flag(srcPipe, dstPipe, token);
        return *this;
    }

private:
    template <uint8_t CrossCoreId>
    ASMVM_INLINE void signal() {
        static_assert(CrossCoreId != 0xff, "an event between cores takes its flag's id, as in Record<3>()");
#ifdef PTO_NPU_ARCH_A2A3
        ffts_cross_core_sync(srcPipe, 0x21 | (CrossCoreId & 15) << 8);
#else
        set_intra_block(srcPipe, CrossCoreId);
        set_intra_block(srcPipe, CrossCoreId + 16);
#endif
    }

    template <uint8_t CrossCoreId>
    ASMVM_INLINE void await() {
        static_assert(CrossCoreId != 0xff, "an event between cores takes its flag's id, as in Wait<3>()");
#ifdef PTO_NPU_ARCH_A2A3
        wait_flag_dev(CrossCoreId);
#else
        wait_intra_block(srcPipe, CrossCoreId);
#endif
    }
};

template <class... Events>
PTO_INST void WaitAllEvents(Events&... events) { (events.Wait(), ...); }

template <class... Events>
PTO_INST void TSYNC(Events&... events) { (events.Wait(), ...); }

template <Op Which>
PTO_INST void TSYNC() {
    constexpr pipe_t pipe = pipe_of(Which);
#ifdef PTO_NPU_ARCH_A5
    static_assert(pipe == PIPE_MTE2 || pipe == PIPE_MTE3 || pipe == PIPE_ALL,
            "on this chip, TSYNC of one operation takes only loads and stores");
#endif
    pipe_barrier(pipe);
}

template <pipe_t From, pipe_t To>
PTO_INST void PtoSetWaitFlag(event_t set = EVENT_ID0, event_t awaited = EVENT_ID0) {
    set_flag(From, To, set);
    wait_flag(From, To, awaited);
}

}  // namespace pto
