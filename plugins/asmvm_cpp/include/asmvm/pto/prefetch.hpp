// Warming the L2 cache through the copy engine.
#pragma once

#include <asmvm/pto/communication.hpp>

namespace pto {

struct PrefetchAsyncContext {
    using ScratchTile = Tile<TileType::Vec, uint8_t, 1, comm::sdma::UB_ALIGN_SIZE>;
    uint8_t* workspace;
    comm::AsyncSession session, *externalSession;
    ScratchTile scratchTile;

    ASMVM_INLINE explicit PrefetchAsyncContext(uint8_t* start = nullptr, comm::AsyncSession* shared = nullptr)
        : workspace(start), externalSession(shared) {}
    ASMVM_INLINE comm::AsyncSession& GetSession() { return externalSession ? *externalSession : session; }
    ASMVM_INLINE const comm::AsyncSession& GetSession() const { return externalSession ? *externalSession : session; }
};

// Unless the session has been built, the first call builds it, with its scratch at the start of UB.
template <class G, class... Events>
PTO_INST comm::AsyncEvent TPREFETCH_ASYNC(G& src, PrefetchAsyncContext& context, Events&... events) {
    using namespace asmvm;
    comm::AsyncSession& session = context.GetSession();
    TSYNC(events...);
    if (!session.valid) {
        TASSIGN(context.scratchTile, 0);
        if (!comm::BuildAsyncSession(context.scratchTile, context.workspace, session)) return {};
    }
    return {uint64_t(result_of("TPREFETCH_ASYNC", tensor_as<typename G::DType>(src), scratch_of(session),
                               option("session", session.channelGroupIdx), option("id", session.syncId))),
            comm::DmaEngine::SDMA};
}

}  // namespace pto
