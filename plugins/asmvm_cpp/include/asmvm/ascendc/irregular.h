// Gathers and scatters, transposes, sorts, sequences and interleaving, all within UB.
#pragma once

#include <asmvm/ascendc/queues.h>
#include <asmvm/ascendc/sync.h>
#include <asmvm/ascendc/tensors.h>

namespace AscendC {

constexpr int32_t NCHW_CONV_ADDR_LIST_SIZE = 16, MRG_SORT_ELEMENT_LEN = 4;

struct GatherRepeatParams {
    GatherRepeatParams() = default;
    ASMVM_INLINE GatherRepeatParams(uint8_t block, uint8_t repeat) : dstRepStride(repeat), dstBlkStride(block) {}
    uint32_t blockNumber = 8;
    uint16_t dstRepStride = 8;
    uint8_t dstBlkStride = 1, src0BlkStride = 1, src1BlkStride = 1, src0RepStride = 8, src1RepStride = 8;
    bool repeatStrideMode = false, strideSizeMode = false;
};

enum class GatherMaskMode : uint8_t { VERSION_V1, VERSION_V2 };

struct GatherMaskParams {
    GatherMaskParams() = default;
    ASMVM_INLINE GatherMaskParams(uint8_t block, uint16_t repeats, uint16_t source, uint8_t bits)
        : src0BlockStride(block), repeatTimes(repeats), src0RepeatStride(source), src1RepeatStride(bits) {}
    uint8_t src0BlockStride = 1;
    uint16_t repeatTimes = 0, src0RepeatStride = 8;
    uint8_t src1RepeatStride = 8;
};

enum class TransposeType : uint8_t {
    TRANSPOSE_TYPE_NONE, TRANSPOSE_NZ2ND_0213, TRANSPOSE_NZ2NZ_0213, TRANSPOSE_NZ2NZ_012_WITH_N, TRANSPOSE_NZ2ND_012_WITH_N,
    TRANSPOSE_NZ2ND_012_WITHOUT_N, TRANSPOSE_NZ2NZ_012_WITHOUT_N, TRANSPOSE_ND2ND_ONLY, TRANSPOSE_ND_UB_GM,
    TRANSPOSE_GRAD_ND_UB_GM, TRANSPOSE_ND2ND_B16, TRANSPOSE_NCHW2NHWC, TRANSPOSE_NHWC2NCHW, TRANSPOSE_ND2ND_021,
    TRANSPOSE_ND2ND_102, TRANSPOSE_ND2ND_210, TRANSPOSE_ND2NZ_WITH_INTLV
};

struct TransposeParamsExt {
    TransposeParamsExt() = default;
    ASMVM_INLINE constexpr TransposeParamsExt(uint16_t n, uint16_t c, uint16_t h, uint16_t w, TransposeType type)
        : nSize(n), cSize(c), hSize(h), wSize(w), transposeType(type) {}
    uint16_t nSize = 0, cSize = 0, hSize = 0, wSize = 0;
    TransposeType transposeType = TransposeType::TRANSPOSE_ND2ND_B16;
};

struct TransDataTo5HDParams {
    TransDataTo5HDParams() = default;
    ASMVM_INLINE constexpr TransDataTo5HDParams(bool dst_high, bool src_high, uint8_t repeats, uint16_t dst, uint16_t src)
        : dstHighHalf(dst_high), srcHighHalf(src_high), repeatTimes(repeats), dstRepStride(dst), srcRepStride(src) {}
    bool dstHighHalf = false, srcHighHalf = false;
    uint8_t repeatTimes = 1;
    uint16_t dstRepStride = 0, srcRepStride = 0;
};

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

namespace asmvm::irregular {

using AscendC::LocalTensor;

// The special registers that hold what GatherMask has kept, and what MrgSort has taken from each list.
ASMVM_INLINE uint64_t* kept_count() { return static_cast<uint64_t*>(asmvm_on_chip("spr", 64, 0)); }
ASMVM_INLINE uint16_t* merge_counts() { return static_cast<uint16_t*>(asmvm_on_chip("spr", 96, 0)); }

template <class... Operands>
ASMVM_INLINE void issue(const char* mnemonic, const Operands&... operands) {
    if constexpr (ON_VECTOR) instruction(mnemonic, operands...);
}

ASMVM_INLINE void barrier() {
    if constexpr (ON_VECTOR && !has_vector_registers) pipe_barrier(PIPE_V);
}

ASMVM_INLINE void hand_to_vector_unit() {
    auto id = GetTPipePtr()->FetchEventID(AscendC::HardEvent::S_V);
    set_flag(PIPE_S, PIPE_V, id);
    wait_flag(PIPE_S, PIPE_V, id);
}

ASMVM_INLINE auto lanes(uint64_t first) { return option("mask", first); }
ASMVM_INLINE auto lanes(const uint64_t bits[]) { return option("mask", list(bits[0], bits[1])); }

template <class T, class Choice, class... More>
ASMVM_INLINE void compress(const LocalTensor<T>& dst, const LocalTensor<T>& src, Choice choice, uint32_t count,
                           const AscendC::GatherMaskParams& params, More... more) {
    issue("VCOMPRESS", at(dst), at(src), choice, option("total", at(kept_count())), option("count", count),
          option("repeat", params.repeatTimes), option("blk", params.src0BlockStride), option("rep", params.src0RepeatStride),
          more...);
}

// 2201's routine passes `mask` through the kept mask, and leaves that in normal mode.
ASMVM_INLINE uint64_t finish_compressing(uint32_t mask) {
    if constexpr (!ON_VECTOR) return 0;
    if constexpr (!has_vector_registers) set_vector_mask(0, mask), set_mask_norm();
    return *kept_count();
}

// Address lists may lead anywhere, so they count from the start of UB.
template <class T>
ASMVM_INLINE void transpose_listed(const AscendC::TransDataTo5HDParams& params) {
    auto start = at(static_cast<T*>(asmvm_on_chip("ub", 0, 0)));
    issue("VTRANSPOSE_BLOCKS", start, start, option("va", list(0, 2)), option("repeat", params.repeatTimes),
          option("rep", list(params.dstRepStride, params.srcRepStride)), option("dst_high", params.dstHighHalf),
          option("src_high", params.srcHighHalf));
}

template <class Read>
ASMVM_INLINE void set_list(int first, Read address) {
    issue("SET_VA", first, list(address(0), address(1), address(2), address(3)),
          list(address(4), address(5), address(6), address(7)));
    issue("SET_VA", first + 1, list(address(8), address(9), address(10), address(11)),
          list(address(12), address(13), address(14), address(15)));
}

// The routine packs the list into its own first four entries, from which the chip loads it.
ASMVM_INLINE void load_list(int first, const LocalTensor<uint64_t>& addresses) {
    set_list(first, [&](int i) { return addresses.GetValue(i); });
    for (int i = 0; i < 4; ++i) {
        uint64_t packed = 0;
        for (int j = 0; j < 4; ++j) packed |= (addresses.GetValue(4 * i + j) / 32 & 0x1fff) << 16 * j;
        addresses.SetValue(i, packed);
    }
}

template <class T, class... Lists>
ASMVM_INLINE void merge(const LocalTensor<T>& dst, const AscendC::MrgSort4Info& info, const Lists&... lists) {
    const uint16_t* n = info.elementLengths;
    auto lengths = option("lengths", list(n[0], n[1], n[2], n[3]));
    auto repeat = option("repeat", info.repeatTimes);
    if (info.ifExhaustedSuspension) {
        issue("VMRGSORT", at(dst), at(lists)..., lengths, repeat, option("exhausted", 1), option("taken", at(merge_counts())));
    } else {
        issue("VMRGSORT", at(dst), at(lists)..., lengths, repeat);
    }
}

template <class T>
ASMVM_INLINE T advanced(T first, int steps) {
    if constexpr (std::is_integral_v<T>) return T(uint64_t(first) + steps);
    else return T(float(first) + float(steps));
}

// Without vector registers, the scalar unit starts a sequence, and each addition goes on from the one before.
template <class T, class Lanes>
ASMVM_INLINE void add_onward(const LocalTensor<T>& dst, int from, int to, int step, Lanes mask, int blk) {
    issue("VADDS", at(dst[to]), at(dst[from]), step, lanes(mask), option("repeat", 1), option("blk", list(blk, blk)));
}

template <class T>
ASMVM_INLINE void count_first_repeat(const LocalTensor<T>& dst, T first, int count, int blk) {
    constexpr int BLOCK = 32 / sizeof(T);
    for (int i = 0; i < count && i < BLOCK; ++i) dst.SetValue(i, advanced(first, i));
    hand_to_vector_unit();
    for (int done = BLOCK; done < count; done += BLOCK) {
        add_onward(dst, (done - BLOCK) * blk, done * blk, BLOCK, count - done < BLOCK ? count - done : BLOCK, 1);
        barrier();
    }
}

template <class T, class Lanes>
ASMVM_INLINE void count_further_repeats(const LocalTensor<T>& dst, Lanes mask, int repeats, int blk, int rep) {
    for (int i = 1, stride = rep * 32 / sizeof(T); i < repeats; ++i) {
        add_onward(dst, (i - 1) * stride, i * stride, 256 / sizeof(T), mask, blk);
        barrier();
    }
}

}  // namespace asmvm::irregular

namespace AscendC {

#define ASMVM_USING using asmvm::at, asmvm::list, asmvm::option; using namespace asmvm::irregular;

#define ASMVM_BY_OFFSETS(Name, mnemonic) \
    template <class T> \
    ASMVM_INLINE void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets, \
                           uint32_t base, uint32_t count) { \
        ASMVM_USING \
        issue(mnemonic, at(dst), at(src), at(offsets), option("base", base), option("count", count)); \
    } \
    template <class T, class Lanes> \
    ASMVM_INLINE void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets, \
                           uint32_t base, Lanes mask, uint8_t repeats, uint16_t stride) { \
        ASMVM_USING \
        issue(mnemonic, at(dst), at(src), at(offsets), option("base", base), lanes(mask), option("repeat", repeats), \
              option("rep", list(stride))); \
    }
ASMVM_BY_OFFSETS(Gather, "VGATHER")
ASMVM_BY_OFFSETS(Scatter, "VSCATTER")
#undef ASMVM_BY_OFFSETS

template <class T>
ASMVM_INLINE void Gatherb(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets,
                          uint8_t repeats, const GatherRepeatParams& params) {
    ASMVM_USING
    if constexpr (asmvm::ON_VECTOR && !asmvm::has_vector_registers) set_vector_mask(-1, -1);
    issue("VGATHERB", at(dst), at(src), at(offsets), option("repeat", repeats), option("blk", params.dstBlkStride),
          option("rep", params.dstRepStride));
}

template <class T, class U, GatherMaskMode = GatherMaskMode::VERSION_V2>
ASMVM_INLINE void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<U>& bits, bool is_counted,
                             uint32_t mask, const GatherMaskParams& params, uint64_t& kept) {
    ASMVM_USING
    static_assert(sizeof(U) == sizeof(T), "GatherMask needs a pattern whose elements are as wide as the data's");
    compress(dst, src, at(bits), is_counted ? mask : 256 / sizeof(T), params, option("bits_rep", params.src1RepeatStride));
    kept = finish_compressing(mask);
}

template <class T, GatherMaskMode = GatherMaskMode::VERSION_V2>
ASMVM_INLINE void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint8_t pattern, bool is_counted,
                             uint32_t mask, const GatherMaskParams& params, uint64_t& kept) {
    ASMVM_USING
    uint32_t count = is_counted ? mask : 256 / sizeof(T);
    switch (pattern) {
        case 1: compress(dst, src, asmvm::Word{"P0101"}, count, params); break;
        case 2: compress(dst, src, asmvm::Word{"P1010"}, count, params); break;
        case 3: compress(dst, src, asmvm::Word{"P0001"}, count, params); break;
        case 4: compress(dst, src, asmvm::Word{"P0010"}, count, params); break;
        case 5: compress(dst, src, asmvm::Word{"P0100"}, count, params); break;
        case 6: compress(dst, src, asmvm::Word{"P1000"}, count, params); break;
        case 7: compress(dst, src, asmvm::Word{"P1111"}, count, params); break;
        default: asmvm_assert(false, "the pattern of GatherMask must be 1 to 7");
    }
    kept = finish_compressing(mask);
}

template <class T>
ASMVM_INLINE void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src) {
    ASMVM_USING
    issue("VTRANSPOSE", at(dst), at(src));
}

template <class T>
ASMVM_INLINE void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& tmp,
                            const TransposeParamsExt& params) {
    ASMVM_USING
    auto shape = option("shape", list(params.nSize, params.cSize, params.hSize, params.wSize));
    // With any other type or size, the routine does nothing.
    if (params.transposeType == TransposeType::TRANSPOSE_NCHW2NHWC) {
        issue("VTRANSPOSE_4D", at(dst), at(src), at(tmp), asmvm::Word{"nhwc"}, shape);
    } else if (params.transposeType == TransposeType::TRANSPOSE_NHWC2NCHW) {
        issue("VTRANSPOSE_4D", at(dst), at(src), at(tmp), asmvm::Word{"nchw"}, shape);
    } else if (params.transposeType == TransposeType::TRANSPOSE_ND2ND_B16 && params.hSize == 16 && params.wSize == 16) {
        if constexpr (sizeof(T) == 2) Transpose(dst, src);
        else asmvm_assert(false, "TRANSPOSE_ND2ND_B16 needs a type of 2 bytes");
    }
}

template <class T>
ASMVM_INLINE void TransDataTo5HD(const uint64_t dst[16], const uint64_t src[16], const TransDataTo5HDParams& params) {
    ASMVM_USING
    set_list(0, [&](int i) { return dst[i]; });
    set_list(2, [&](int i) { return src[i]; });
    transpose_listed<T>(params);
}

template <class T>
ASMVM_INLINE void TransDataTo5HD(const LocalTensor<T> (&dst)[16], const LocalTensor<T> (&src)[16],
                                 const TransDataTo5HDParams& params) {
    ASMVM_USING
    set_list(0, [&](int i) { return dst[i].GetPhyAddr(); });
    set_list(2, [&](int i) { return src[i].GetPhyAddr(); });
    transpose_listed<T>(params);
}

template <class T>
ASMVM_INLINE void TransDataTo5HD(const LocalTensor<uint64_t>& dst, const LocalTensor<uint64_t>& src,
                                 const TransDataTo5HDParams& params) {
    ASMVM_USING
    if constexpr (asmvm::ON_VECTOR) {
        load_list(0, dst);
        load_list(2, src);
        hand_to_vector_unit();
        transpose_listed<T>(params);
    }
}

template <class T>
ASMVM_INLINE constexpr uint32_t GetSortLen(uint32_t records) { return records * 8 / sizeof(T); }
template <class T>
ASMVM_INLINE constexpr uint32_t GetSortOffset(uint32_t records) { return GetSortLen<T>(records); }

template <class T>
ASMVM_INLINE void Sort32(const LocalTensor<T>& dst, const LocalTensor<T>& values, const LocalTensor<uint32_t>& indices,
                         int32_t repeats) {
    ASMVM_USING
    issue("VSORT32", at(dst), at(values), at(indices), option("repeat", repeats));
}

template <class T>
ASMVM_INLINE void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& lists, const MrgSort4Info& info) {
    ASMVM_USING
    if (info.validBit == 3) merge(dst, info, lists.src1, lists.src2);
    else if (info.validBit == 7) merge(dst, info, lists.src1, lists.src2, lists.src3);
    else if (info.validBit == 15) merge(dst, info, lists.src1, lists.src2, lists.src3, lists.src4);
    else asmvm_assert(false, "the validBit of MrgSort must be 3, 7 or 15");
}

template <class Count>
ASMVM_INLINE void GetMrgSortResult(Count& first, Count& second, Count& third, Count& fourth) {
    if constexpr (asmvm::ON_VECTOR) {
        const uint16_t* taken = asmvm::irregular::merge_counts();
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
    ASMVM_USING
    Sort32(dst, values, indices, repeats);
    // Each round copies the sorted runs to `tmp`, and merges them back four at a time.
    for (int total = 32 * repeats, run = 32; IsFull; run *= 4) {
        barrier();
        issue("COPY", at(tmp), at(dst), option("count", GetSortLen<T>(total)));
        barrier();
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
    ASMVM_USING
    constexpr bool IS_HALF = sizeof(T) == 2;
    issue("VCOMPRESS", at(values), at(records), asmvm::Word{IS_HALF ? "P0001" : "P0101"}, option("count", 256 / sizeof(T)),
          option("repeat", repeats));
    barrier();
    // For half, 2201's routine goes on through as many records again.
    issue("VCOMPRESS", at(indices), at(records.template ReinterpretCast<uint32_t>()), asmvm::Word{"P1010"}, option("count", 64),
          option("repeat", repeats * (IS_HALF && !asmvm::has_vector_registers ? 2 : 1)));
}

#define ASMVM_PROPOSALS(Name) \
    template <class T = void, class... Operands> \
    ASMVM_INLINE void Name(const Operands&...) { asmvm_not_modelled(#Name ", which neither 2201 nor 3510 has,"); }
ASMVM_PROPOSALS(ProposalConcat) ASMVM_PROPOSALS(ProposalExtract) ASMVM_PROPOSALS(RpSort16) ASMVM_PROPOSALS(MrgSort4)
#undef ASMVM_PROPOSALS

template <class T>
ASMVM_INLINE void CreateVecIndex(const LocalTensor<T>& dst, const T& first, uint32_t count) {
    ASMVM_USING
    constexpr uint32_t LANES = 256 / sizeof(T);
    if constexpr (asmvm::has_vector_registers) {
        issue("VCI", at(dst), first, option("count", count));
    } else if constexpr (asmvm::ON_VECTOR) {
        count_first_repeat(dst, first, count < LANES ? count : LANES, 1);
        count_further_repeats(dst, LANES, count / LANES, 1, 8);
        uint32_t rest = count % LANES;
        if (rest && count > LANES) add_onward(dst, count - rest - LANES, count - rest, LANES, rest, 1);
    }
}

template <class T, class Lanes>
ASMVM_INLINE void CreateVecIndex(const LocalTensor<T>& dst, const T& first, Lanes mask, uint8_t repeats, uint16_t blk,
                                 uint8_t rep) {
    ASMVM_USING
    constexpr int BLOCK = 32 / sizeof(T);
    if constexpr (asmvm::has_vector_registers) {
        issue("VCI", at(dst), first, lanes(mask), option("repeat", repeats), option("blk", list(blk)), option("rep", list(rep)));
    } else if constexpr (asmvm::ON_VECTOR) {
        if constexpr (std::is_pointer_v<Lanes>) {
            for (int i = 0; i < 8 * BLOCK; ++i) {
                if (mask[i / 64] >> i % 64 & 1) dst.SetValue(i / BLOCK * BLOCK * blk + i % BLOCK, advanced(first, i));
            }
            hand_to_vector_unit();
        } else {
            asmvm_assert(mask >= BLOCK, "with a mask of less than a block, 2201's CreateVecIndex reads before its destination");
            count_first_repeat(dst, first, mask, blk);
        }
        count_further_repeats(dst, mask, repeats, blk, rep);
    }
}

#define ASMVM_WEAVE(Name, mnemonic) \
    template <class T> \
    ASMVM_INLINE void Name(const LocalTensor<T>& dst0, const LocalTensor<T>& dst1, const LocalTensor<T>& src0, \
                           const LocalTensor<T>& src1, int32_t count) { \
        ASMVM_USING \
        issue(mnemonic, at(dst0), at(dst1), at(src0), at(src1), option("count", count)); \
    }
ASMVM_WEAVE(Interleave, "VINTLV")
ASMVM_WEAVE(DeInterleave, "VDINTLV")
#undef ASMVM_WEAVE

template <class T>
ASMVM_INLINE void DeInterleave(const LocalTensor<T>& dst0, const LocalTensor<T>& dst1, const LocalTensor<T>& src, int32_t count) {
    ASMVM_USING
    issue("VDINTLV", at(dst0), at(dst1), at(src), option("count", count));
}

#undef ASMVM_USING

}  // namespace AscendC
