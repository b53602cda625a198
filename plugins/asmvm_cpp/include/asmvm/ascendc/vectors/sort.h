// Sorting and merging records of a value and an index.
#pragma once

#include <asmvm/ascendc/vectors/routines.h>

namespace AscendC {

constexpr int32_t MRG_SORT_ELEMENT_LEN = 4;

struct MrgSort4Info {
    MrgSort4Info() = default;
    ASMVM_INLINE MrgSort4Info(const uint16_t lengths[4], bool stops, uint16_t valid, uint16_t repeats)
        : elementLengths{lengths[0], lengths[1], lengths[2], lengths[3]}, ifExhaustedSuspension(stops), validBit(valid),
          repeatTimes(repeats) {}
    uint16_t elementLengths[4] = {};
    bool ifExhaustedSuspension = false;
    uint16_t validBit = 0;
    uint8_t repeatTimes = 1;
};

template <class T>
struct MrgSortSrcList {
    MrgSortSrcList() = default;
    ASMVM_INLINE MrgSortSrcList(const LocalTensor<T>& a, const LocalTensor<T>& b, const LocalTensor<T>& c,
                                const LocalTensor<T>& d)
        : src1(a), src2(b), src3(c), src4(d) {}
    LocalTensor<T> src1, src2, src3, src4;
};

}  // namespace AscendC

namespace asmvm {

template <class T, class... Lists>
ASMVM_INLINE void merge(const AscendC::LocalTensor<T>& dst, const AscendC::MrgSort4Info& info, const Lists&... lists) {
    const uint16_t* n = info.elementLengths;
    auto lengths = option("lengths", list(n[0], n[1], n[2], n[3]));
    auto repeat = option("repeat", info.repeatTimes);
    if (info.ifExhaustedSuspension) {
        on_vector("VMRGSORT", at(dst), at(lists)..., lengths, repeat, option("exhausted", 1), option("taken", at(special_register<uint16_t>(MERGE_COUNTS))));
    } else {
        on_vector("VMRGSORT", at(dst), at(lists)..., lengths, repeat);
    }
}

}  // namespace asmvm

namespace AscendC {

template <class T>
ASMVM_INLINE constexpr uint32_t GetSortLen(uint32_t records) { return records * 8 / sizeof(T); }
template <class T>
ASMVM_INLINE constexpr uint32_t GetSortOffset(uint32_t records) { return GetSortLen<T>(records); }

template <class T>
ASMVM_INLINE void Sort32(const LocalTensor<T>& dst, const LocalTensor<T>& values, const LocalTensor<uint32_t>& indices,
                         int32_t repeats) {
    using namespace asmvm;
    on_vector("VSORT32", at(dst), at(values), at(indices), option("repeat", repeats));
}

template <class T>
ASMVM_INLINE void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& lists, const MrgSort4Info& info) {
    using namespace asmvm;
    if (info.validBit == 3) merge(dst, info, lists.src1, lists.src2);
    else if (info.validBit == 7) merge(dst, info, lists.src1, lists.src2, lists.src3);
    else if (info.validBit == 15) merge(dst, info, lists.src1, lists.src2, lists.src3, lists.src4);
    else asmvm_assert(false, "the validBit of MrgSort must be 3, 7 or 15");
}

template <class Count>
ASMVM_INLINE void GetMrgSortResult(Count& first, Count& second, Count& third, Count& fourth) {
    if constexpr (asmvm::ON_VECTOR) {
        const uint16_t* taken = asmvm::special_register<uint16_t>(asmvm::MERGE_COUNTS);
        first = taken[0], second = taken[1], third = taken[2], fourth = taken[3];
    }
}

template <class T, bool Stops = false>
ASMVM_INLINE void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& lists, const uint16_t lengths[4],
                          uint32_t taken[4], uint16_t valid, int32_t repeats) {
    MrgSort(dst, lists, MrgSort4Info(lengths, Stops, valid, repeats));
    if constexpr (Stops) GetMrgSortResult(taken[0], taken[1], taken[2], taken[3]);
}

// These chips sort plain values, so there is nothing to prepare.
template <class T>
ASMVM_INLINE void Concat(LocalTensor<T>& prepared, const LocalTensor<T>& values, const LocalTensor<T>&, int32_t) {
    prepared = values;
}

template <class T, bool IsFull>
ASMVM_INLINE void Sort(const LocalTensor<T>& dst, const LocalTensor<T>& values, const LocalTensor<uint32_t>& indices,
                       const LocalTensor<T>& tmp, int32_t repeats) {
    using namespace asmvm;
    Sort32(dst, values, indices, repeats);
    // Each round copies the sorted runs to `tmp`, and merges them back four at a time.
    for (int total = 32 * repeats, run = 32; IsFull; run *= 4) {
        routine_barrier();
        on_vector("COPY", at(tmp), at(dst), option("count", GetSortLen<T>(total)));
        routine_barrier();
        if (run >= total) break;
        for (int done = 0; done + run < total; done += 4 * run) {
            auto length = [&](int i) {
                int rest = total - done - i * run;
                return uint16_t(rest < 0 ? 0 : rest < run ? rest : run);
            };
            auto start = [&](int i) { return tmp[GetSortOffset<T>(done + (length(i) ? i * run : 0))]; };
            const uint16_t lengths[] = {length(0), length(1), length(2), length(3)};
            merge(dst[GetSortOffset<T>(done)], MrgSort4Info(lengths, false, 15, 1), start(0), start(1), start(2), start(3));
        }
    }
}

template <class T>
ASMVM_INLINE void Extract(const LocalTensor<T>& values, const LocalTensor<uint32_t>& indices, const LocalTensor<T>& records,
                          int32_t repeats) {
    using namespace asmvm;
    constexpr bool IS_HALF = sizeof(T) == 2;
    on_vector("VCOMPRESS", at(values), at(records), Word{IS_HALF ? "P0001" : "P0101"}, option("count", 256 / sizeof(T)),
          option("repeat", repeats));
    routine_barrier();
    // For half, 2201's routine goes on through as many records again.
    on_vector("VCOMPRESS", at(indices), at(records.template ReinterpretCast<uint32_t>()), Word{"P1010"}, option("count", 64),
          option("repeat", repeats * (IS_HALF && !asmvm::has_vector_registers ? 2 : 1)));
    // Like GatherMask, it leaves no lane of the kept mask on.
    if constexpr (!has_vector_registers) on_vector("SET_MASK", 0), SetMaskNorm();
}

#define ASMVM_PROPOSALS(Name) \
    template <class T = void, class... Operands> \
    ASMVM_INLINE void Name(const Operands&...) { asmvm_not_modelled(#Name ", which neither 2201 nor 3510 has,"); }
ASMVM_PROPOSALS(ProposalConcat) ASMVM_PROPOSALS(ProposalExtract) ASMVM_PROPOSALS(RpSort16) ASMVM_PROPOSALS(MrgSort4)
#undef ASMVM_PROPOSALS

}  // namespace AscendC
