// Preparing global memory: the workspace, and filling an output.
#pragma once

#include <asmvm/ascendc/allocators.h>
#include <asmvm/ascendc/copies.h>
#include <asmvm/ascendc/scalars.h>

ASMVM_INLINE uint8_t* GetSysWorkSpacePtr() { return asmvm_not_modelled("the library's own part of the workspace"), nullptr; }

namespace AscendC {

constexpr size_t RESERVED_WORKSPACE = 16 * 1024 * 1024;

// The library keeps the start of a workspace for itself.
ASMVM_INLINE uint8_t* GetUserWorkspace(uint8_t* workspace) { return workspace + RESERVED_WORKSPACE; }
ASMVM_INLINE void SetSysWorkspace(uint8_t*) {}

// As in the library, nothing waits for its stores.
template <class T>
ASMVM_INLINE void InitOutput(GlobalTensor<T> output, uint32_t count, T value = 0) {
    if constexpr (asmvm::ON_VECTOR) {
        LocalTensor<T> filled;
        PopStackBuffer<T, TPosition::LCM>(filled);
        const uint32_t step = Std::min<uint32_t>(filled.GetSize(), MAX_REPEAT_TIMES * ONE_BLK_SIZE / sizeof(T));
        Duplicate(filled, value, step);
        const auto event = GetTPipePtr()->FetchEventID(HardEvent::V_MTE3);
        SetFlag<HardEvent::V_MTE3>(event);
        WaitFlag<HardEvent::V_MTE3>(event);
        for (uint32_t done = 0; done < count; done += step) {
            DataCopyPad(output[done], filled, DataCopyExtParams{1, uint32_t(Std::min(step, count - done) * sizeof(T)), 0, 0, 0});
        }
    }
}

}  // namespace AscendC
