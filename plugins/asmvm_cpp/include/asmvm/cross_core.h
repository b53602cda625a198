// The compiler's flags between cores.
#pragma once

#include <asmvm/operands.h>

namespace asmvm {

#ifdef __DAV_CUBE__
constexpr bool ON_CUBE = true;
#else
constexpr bool ON_CUBE = false;
#endif
#ifdef __DAV_VEC__
constexpr bool ON_VECTOR = true;
#else
constexpr bool ON_VECTOR = false;
#endif

constexpr int CUBE_AND_VECTORS = 2, CUBE_AND_ONE_VECTOR = 4;
// From this id on, the cube core's flags of mode 4 face the second vector core.
constexpr int SECOND_VECTOR = 16;

// A count in bits 0 to 3, a mode in bits 4 and 5, and an id in bits 8 to 11.
ASMVM_INLINE constexpr uint16_t cross_message(unsigned mode, unsigned id, unsigned count = 1) {
    return (id % 16) * 256 + (mode % 4) * 16 + count % 16;
}

}  // namespace asmvm

ASMVM_INLINE void set_ffts_base_addr(uint64_t) {}

ASMVM_INLINE void ffts_cross_core_sync(pipe_t pipe, uint64_t message) {
    asmvm::emit("set_cross_flag", asmvm::Word{asmvm::pipe_name(pipe)}, message >> 8 & 15, message >> 4 & 3);
}
ASMVM_INLINE void wait_flag_dev(pipe_t pipe, int64_t id) { asmvm::emit("wait_cross_flag", asmvm::Word{asmvm::pipe_name(pipe)}, id); }
ASMVM_INLINE void wait_flag_dev(int64_t id) { wait_flag_dev(PIPE_S, id); }

ASMVM_INLINE void set_intra_block(pipe_t pipe, int64_t id) {
    asmvm::emit("set_cross_flag", asmvm::Word{asmvm::pipe_name(pipe)}, id, asmvm::CUBE_AND_ONE_VECTOR);
}
ASMVM_INLINE void wait_intra_block(pipe_t pipe, int64_t id) {
    asmvm::emit("wait_cross_flag", asmvm::Word{asmvm::pipe_name(pipe)}, id, asmvm::CUBE_AND_ONE_VECTOR);
}
