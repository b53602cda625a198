#pragma once

#include "impl/basic_api/kernel_event.h"
#include "kernel_tiling/kernel_tiling.h"
#include "tensors.h"

namespace AscendC {

inline void Order(pipe_t from, pipe_t to) {
    set_flag(from, to, EVENT_ID0);
    wait_flag(from, to, EVENT_ID0);
}

// Fills the workspace.
inline void Fill(const FillTiling& tiling) {
    ASCENDC_DEBUG_ASSERT(tiling.sizes[1] % 8 == 0, "part of a block");
#ifdef __DAV_VEC__
    vector_dup((__ubuf__ int32_t*)0, int32_t(tiling.value.number), 1, 1, 1, 8, 8);
    // As in a real queue, the run chooses among cases for both kinds of core.
    tiling.is_cube ? Order(PIPE_MTE1, PIPE_M) : Order(PIPE_V, PIPE_MTE3);
    copy_ubuf_to_gm(__get_kfc_workspace_addr(), (__ubuf__ int32_t*)0, 0, 1, tiling.sizes[1] / 8, 0, 0);
#endif
}

}  // namespace AscendC
