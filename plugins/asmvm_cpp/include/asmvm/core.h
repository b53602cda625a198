// The compiler's intrinsics that tile kernels call: flags, barriers, the data cache and the core's place in the launch.
#pragma once

#include <asmvm/instruction.h>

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

ASMVM_INLINE void lock(const char* mnemonic, const char* pipe, long long id, long long mode) {
    if (mode) asmvm_not_modelled("a buffer lock in a mode other than 0");
    asmvm_begin(mnemonic);
    asmvm_word(pipe);
    asmvm_integer(id);
    asmvm_end();
}

// A variable of the compiler's. It is no macro, since kernels also use these names for variables of their own.
template <bool IsIndex>
struct BlockValue {
    ASMVM_INLINE operator int64_t() const { return asmvm_core_value(IsIndex ? "BLOCK_IDX" : "BLOCK_NUM"); }
};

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
inline constexpr asmvm::BlockValue<true> block_idx;
inline constexpr asmvm::BlockValue<false> block_num;

ASMVM_INLINE void get_buf(pipe_t pipe, long long id, long long mode = 0) {
    asmvm::lock("get_buf", asmvm::pipe_name(pipe), id, mode);
}
ASMVM_INLINE void rls_buf(pipe_t pipe, long long id, long long mode = 0) {
    asmvm::lock("rls_buf", asmvm::pipe_name(pipe), id, mode);
}

enum cache_line_t { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum dcci_dst_t { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };
enum mem_dsb_t { DSB_ALL, DSB_DDR, DSB_UB, DSB_SEQ };

ASMVM_INLINE void dcci(const volatile void* address, long long scope, long long level = CACHELINE_ALL) {
    if (level != CACHELINE_ALL && level != CACHELINE_OUT) {
        asmvm_not_modelled("dcci of a level other than CACHELINE_ALL and CACHELINE_OUT");
    } else if (scope == ENTIRE_DATA_CACHE) {
        asmvm_begin("DCCI");
        asmvm_word("ENTIRE");
        asmvm_end();
    } else {
        asmvm_begin("DCCI");
        asmvm_element(address, "u8");
        asmvm_end();
    }
}

ASMVM_INLINE void dsb(mem_dsb_t scope) {
    const char* name = scope == DSB_ALL ? "ALL" : scope == DSB_DDR ? "DDR" : scope == DSB_UB ? "UB" : "SEQ";
    asmvm_begin("DSB");
    asmvm_word(name);
    asmvm_end();
}

ASMVM_INLINE void set_mask_norm() { asmvm::instruction("SET_MASK_MODE", "normal"); }
ASMVM_INLINE void set_mask_count() { asmvm::instruction("SET_MASK_MODE", "counter"); }
ASMVM_INLINE void set_vector_mask(uint64_t high, uint64_t low) { asmvm::instruction("SET_MASK", low, high); }
ASMVM_INLINE void set_atomic_none() { asmvm::instruction("SET_ATOMIC", "none"); }

// Prefetching code takes no time here.
ASMVM_INLINE void preload(const void*, int64_t = 0) {}
ASMVM_INLINE int64_t get_icache_prl_st() { return 0; }
ASMVM_INLINE void trap() { asmvm_assert(false, "the kernel called trap()"); }

// It only rises, and says nothing of the time that a chip would take.
ASMVM_INLINE int64_t get_sys_cnt() {
    static int64_t ticks;
    return ++ticks;
}
