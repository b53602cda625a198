// The library's helpers for kernels that order the cube core and the vector cores by hand.
#pragma once

#include <pto/common/fifo.hpp>

#ifdef PTO_NPU_ARCH_A5
#define VEC_CORE_ID_OFFSET 16
#endif

namespace pto {

enum CVCommFftsEvent : uint16_t { CV_COMM_CTRL = 12, CV_COMM_RSVD_13, CV_COMM_RSVD_14, CV_COMM_RSVD_15 };
enum CVSyncMode : uint16_t { C_ALL_CORE_SYNC = 0, V_ALL_CORE_SYNC = 0, V_SUBCORES_SYNC, CV_CORE_SYNC };
enum class SyncOpType : uint8_t { TSTORE_C2GM, TSTORE_V2GM, TMOV_C2UB, TINSERT_V2L1, TLOAD };
constexpr int kCvCommSlotBytes = 512, kCvMaxCores = 25;

PTO_INST constexpr uint16_t _getFFTSMsg(CVSyncMode mode, uint16_t id, uint16_t count = 1) { return asmvm::cross_message(mode, id, count); }

template <int SlotBytes = kCvCommSlotBytes, int MostCores = kCvMaxCores>
PTO_INST int TSYNC_CVID(int block, uint8_t*) {
    asmvm_not_modelled("the number of the physical core");
    return block;
}

// Data is announced on `flag_id`, and its room given back on the next id.
template <SyncOpType Producer, SyncOpType Consumer>
struct TSync_Custom {
    static_assert(Producer != SyncOpType::TLOAD && Consumer == SyncOpType::TLOAD, "a store or a move produces, and TLOAD consumes");
    static constexpr bool is_c2v = Producer == SyncOpType::TSTORE_C2GM || Producer == SyncOpType::TMOV_C2UB, is_v2c = !is_c2v;
    static constexpr bool is_direct = Producer == SyncOpType::TMOV_C2UB || Producer == SyncOpType::TINSERT_V2L1;

    uint16_t flag_id;

    ASMVM_INLINE void allocate() const { asmvm::await_other_kind(asmvm::FILLING_PIPE, flag_id + 1); }
    ASMVM_INLINE void record() const { asmvm::signal_other_kind(asmvm::FILLING_PIPE, flag_id); }
    ASMVM_INLINE void wait() const { asmvm::await_other_kind(asmvm::reading_pipe(is_direct), flag_id); }
    ASMVM_INLINE void free() const { asmvm::signal_other_kind(asmvm::freeing_pipe(is_direct), flag_id + 1); }
};

}  // namespace pto
