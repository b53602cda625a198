// The compiler's intrinsics that tile kernels call: flags, barriers and the core's place in the launch.
#pragma once

#include <asmvm/builtins.h>

namespace asmvm {

ASMVM_INLINE constexpr const char* pipe_name(pipe_t pipe) {
    return pipe == PIPE_S      ? "S"
           : pipe == PIPE_V    ? "V"
           : pipe == PIPE_M    ? "M"
           : pipe == PIPE_MTE1 ? "MTE1"
           : pipe == PIPE_MTE2 ? "MTE2"
           : pipe == PIPE_MTE3 ? "MTE3"
           : pipe == PIPE_FIX  ? "FIX"
                               : "ALL";
}

ASMVM_INLINE void flag(const char* mnemonic, const char* from, const char* to, long long id) {
    asmvm_begin(mnemonic);
    asmvm_word(from);
    asmvm_word(to);
    asmvm_integer(id);
    asmvm_end();
}

}  // namespace asmvm

ASMVM_INLINE void set_flag(pipe_t from, pipe_t to, long long id) {
    asmvm::flag("set_flag", asmvm::pipe_name(from), asmvm::pipe_name(to), id);
}

ASMVM_INLINE void wait_flag(pipe_t from, pipe_t to, long long id) {
    asmvm::flag("wait_flag", asmvm::pipe_name(from), asmvm::pipe_name(to), id);
}

ASMVM_INLINE void pipe_barrier(pipe_t pipe) {
    const char* name = asmvm::pipe_name(pipe);
    asmvm_begin("pipe_barrier");
    asmvm_word(name);
    asmvm_end();
}

ASMVM_INLINE int64_t get_block_idx() { return asmvm_core_value("BLOCK_IDX"); }
ASMVM_INLINE int64_t get_block_num() { return asmvm_core_value("BLOCK_NUM"); }
ASMVM_INLINE int64_t get_subblockid() { return asmvm_core_value("SUBBLOCK_IDX"); }
ASMVM_INLINE int64_t get_subblockdim() { return asmvm_core_value("SUBBLOCK_NUM"); }
