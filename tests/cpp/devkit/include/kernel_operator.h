#pragma once

#include "impl/basic_api/kernel_event.h"
#include "kernel_tiling/kernel_tiling.h"

namespace AscendC {

// As in a real queue, the pipes are chosen during the run, among cases for both kinds of core.
inline void Order(bool is_cube) {
    const pipe_t from = is_cube ? PIPE_MTE1 : PIPE_V, to = is_cube ? PIPE_M : PIPE_MTE3;
    set_flag(from, to, EVENT_ID0);
    wait_flag(from, to, EVENT_ID0);
}

// Fills the workspace.
inline void Fill(const FillTiling& tiling) {
    ASCENDC_DEBUG_ASSERT(tiling.sizes[1] % 8 == 0, "part of a block");
#ifdef __DAV_VEC__
    vector_dup((__ubuf__ int32_t*)0, int32_t(tiling.value.number), 1, 1, 1, 8, 8);
    Order(tiling.is_cube);
    copy_ubuf_to_gm(__get_kfc_workspace_addr(), (__ubuf__ int32_t*)0, 0, 1, tiling.sizes[1] / 8, 0, 0);
#endif
}

}  // namespace AscendC
