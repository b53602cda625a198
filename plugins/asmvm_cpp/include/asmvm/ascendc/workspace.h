// Scratch memory: what a TPipe leaves of UB, and the workspace in global memory.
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

// Nothing is reserved, so a second call gives the same bytes.
template <class T, TPosition Position>
ASMVM_INLINE bool PopStackBuffer(LocalTensor<T>& rest) {
    static_assert(GetPhyType(Position) == Hardware::UB, "PopStackBuffer takes a position in UB");
    constexpr uint32_t MESSAGE_BYTES = asmvm::has_vector_registers ? 0 : 128, END = TOTAL_UB_SIZE - MESSAGE_BYTES;
    const uint32_t start = asmvm::PipeState::ends[int(Hardware::UB)];
    asmvm_assert(start < END, "the TPipe's buffers leave no room in UB");
    rest = {Position, start, uint32_t((END - start) / sizeof(T))};
    return true;
}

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
