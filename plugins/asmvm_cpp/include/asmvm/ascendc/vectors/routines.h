// The flags and barriers inside the library's calls of several steps.
#pragma once

#include <asmvm/ascendc/queues.h>
#include <asmvm/ascendc/sync.h>
#include <asmvm/ascendc/vectors/mask.h>

namespace asmvm {

template <AscendC::HardEvent Event>
ASMVM_INLINE void set_and_wait() {
    const int32_t id = GetTPipePtr()->FetchEventID(Event);
    AscendC::SetFlag<Event>(id);
    AscendC::WaitFlag<Event>(id);
}

ASMVM_INLINE void routine_barrier() {
    if constexpr (ON_VECTOR && !has_vector_registers) pipe_barrier(PIPE_V);
}

}  // namespace asmvm
