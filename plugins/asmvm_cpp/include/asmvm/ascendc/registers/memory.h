// Loads and stores of registers. A pointer that a call moves on is plain arithmetic here.
#pragma once

#include <asmvm/ascendc/registers/types.h>

namespace AscendC::Reg {

enum class PostLiteral { POST_MODE_NORMAL, POST_MODE_UPDATE };
enum class DataCopyMode { DATA_BLOCK_COPY };
enum class MemType { VEC_STORE, VEC_LOAD, SCALAR_STORE, SCALAR_LOAD, VEC_ALL, SCALAR_ALL };
enum class MaskDist { DIST_NORM, DIST_US, DIST_DS, DIST_PACK = 1 };
enum class LoadDist {
    DIST_NORM, DIST_BRC_B8, DIST_BRC_B16, DIST_BRC_B32, DIST_US_B8, DIST_US_B16, DIST_DS_B8, DIST_DS_B16, DIST_BLK,
    DIST_E2B_B16, DIST_E2B_B32, DIST_UNPACK_B8, DIST_UNPACK_B16, DIST_UNPACK_B32, DIST_UNPACK4_B8, DIST_DINTLV_B8,
    DIST_DINTLV_B16, DIST_DINTLV_B32, DIST_BDINTLV, DIST_SPLT4CHN_B8, DIST_SPLT2CHN_B8, DIST_SPLT2CHN_B16
};
enum class StoreDist {
    DIST_NORM, DIST_NORM_B8, DIST_NORM_B16, DIST_NORM_B32, DIST_FIRST_ELEMENT_B8, DIST_FIRST_ELEMENT_B16,
    DIST_FIRST_ELEMENT_B32, DIST_PACK_B16, DIST_PACK_B32, DIST_PACK_B64, DIST_PACK4_B32, DIST_INTLV_B8, DIST_INTLV_B16,
    DIST_INTLV_B32, DIST_MRG4CHN_B8, DIST_MRG2CHN_B8, DIST_MRG2CHN_B16
};

}  // namespace AscendC::Reg

namespace asmvm {

template <AscendC::Reg::LoadDist Dist>
ASMVM_INLINE auto distribution() {
    constexpr Word word = word_for<Dist>("norm", "brc_b8", "brc_b16", "brc_b32", "us_b8", "us_b16", "ds_b8", "ds_b16", "blk",
                                         "e2b_b16", "e2b_b32", "unpack_b8", "unpack_b16", "unpack_b32", "unpack4_b8",
                                         "dintlv_b8", "dintlv_b16", "dintlv_b32");
    return only_if<int(Dist) != 0>(option("dist", word));
}

template <AscendC::Reg::StoreDist Dist>
ASMVM_INLINE auto distribution() {
    constexpr Word word = word_for<Dist>("norm", "norm_b8", "norm_b16", "norm_b32", "first_element_b8", "first_element_b16",
                                         "first_element_b32", "pack_b16", "pack_b32", "pack_b64", "pack4_b32", "intlv_b8",
                                         "intlv_b16", "intlv_b32");
    return only_if<int(Dist) != 0>(option("dist", word));
}

template <class T>
ASMVM_INLINE T* plus_bytes(T* pointer, int64_t bytes) { return (T*)((const volatile char*)pointer + bytes); }

// Where an access with a step goes. The step either comes first, or stays in the pointer afterwards.
template <AscendC::Reg::PostLiteral Mode, class T>
ASMVM_INLINE T* stepped(T*& pointer, int64_t bytes) {
    T *before = pointer, *after = plus_bytes(pointer, bytes);
    if constexpr (Mode == AscendC::Reg::PostLiteral::POST_MODE_NORMAL) return after;
    return pointer = after, before;
}

template <class T>
ASMVM_INLINE uint64_t block_of(T* pointer) { return reinterpret_cast<uint64_t>(pointer) / 32; }

// The chip takes the bytes up to the next block from the state register, and leaves there those after the step.
template <class U, class T>
ASMVM_INLINE void load_unaligned(U& dst, AscendC::Reg::UnalignReg& state, T* src, int64_t step) {
    asmvm_assert(reinterpret_cast<uint64_t>(src) % 32 == 0 | state.block == block_of(src),
                 "this load does not continue the last one, so call LoadUnAlignPre with its address first");
    by_lane("RLOADU", dst, at(src));
    state.block = block_of(plus_bytes(src, step));
}

// The chip weaves a pair's low and high words before it stores them, which orders both stores after the last two.
template <class T, class U, class Dist>
ASMVM_INLINE void store_aligned(T* dst, U& src, AscendC::Reg::MaskReg& mask, Dist dist) {
    if constexpr (is_pair<U>) {
        U woven;
        const Vector<uint32_t> first{woven.lower}, second{woven.upper};
        instruction("RDINTLV", first, second, Vector<uint32_t>{src.lower}, Vector<uint32_t>{src.upper});
        instruction("RINTLV", first, second, first, second);
        by_lane("RSTORE", at(dst), woven, mask, dist);
    } else {
        instruction("RSTORE", at(dst), src, mask, dist);
    }
}

template <class T, class U>
ASMVM_INLINE void store_unaligned(T* dst, U& src, AscendC::Reg::UnalignReg& state, uint32_t count) {
    const Stream<false> stream{state.identity};
    if constexpr (is_pair<U>) {
        constexpr uint32_t lanes = VECTOR_BYTES / sizeof(T);
        const uint32_t first = count < lanes ? count : lanes;
        instruction("RSTOREU", at(dst), half_of<0>(src), first, stream, option("post", 0));
        instruction("RSTOREU", at(dst + first), half_of<1>(src), count - first, stream, option("post", 0));
    } else {
        instruction("RSTOREU", at(dst), src, count, stream, option("post", 0));
    }
}

ASMVM_INLINE void flush(AscendC::Reg::UnalignReg& state) { instruction("RSTOREU_FLUSH", Stream<true>{state.identity}); }

// AR is kept plus one, so that 0 means that nothing has cleared it.
ASMVM_INLINE int64_t bytes_squeezed() {
    const int64_t kept = asmvm_recall("AR");
    asmvm_assert(kept != 0, "AR holds what an earlier kernel left there, so call ClearSpr first");
    return kept - 1;
}

// Keeps a mask from being taken for a vector.
template <class U>
using IfVector = std::void_t<typename U::ActualT>;

}  // namespace asmvm

namespace AscendC {

template <SpecialPurposeReg = SpecialPurposeReg::AR>
ASMVM_INLINE int64_t GetSpr() { return asmvm::bytes_squeezed(); }

template <SpecialPurposeReg = SpecialPurposeReg::AR>
ASMVM_INLINE void ClearSpr() { asmvm_keep("AR", 1); }

namespace Reg {

using AscendC::ClearSpr;

// It is given an index and a stride for each loop.
template <class T, class... Rest>
ASMVM_INLINE AddrReg CreateAddrReg(uint16_t index, uint32_t stride, Rest... rest) {
    static_assert(sizeof...(Rest) <= 6, "an AddrReg follows at most four loops");
    AddrReg address;
    if constexpr (sizeof...(Rest) > 0) address = CreateAddrReg<T>(rest...);
    return {address.offset + uint32_t(index * stride * sizeof(T))};
}

template <MemType Earlier, MemType Later>
ASMVM_INLINE void LocalMemBar() {
#define ASMVM_KINDS "VEC_STORE", "VEC_LOAD", "SCALAR_STORE", "SCALAR_LOAD", "VEC_ALL", "SCALAR_ALL"
    asmvm::instruction("mem_bar", asmvm::word_for<Earlier>(ASMVM_KINDS), asmvm::word_for<Later>(ASMVM_KINDS));
#undef ASMVM_KINDS
}

#define ASMVM_VECTOR class U, class = asmvm::IfVector<U>
#define ASMVM_LOADS(name)                                                                                              \
    template <class T, LoadDist Dist = LoadDist::DIST_NORM, ASMVM_VECTOR>                                              \
    ASMVM_INLINE void name(U& dst, T* src, AddrReg address = {}) {                                                     \
        asmvm::by_lane("RLOAD", dst, asmvm::at(asmvm::plus_bytes(src, address.offset)), asmvm::distribution<Dist>());  \
    }                                                                                                                  \
    template <class T, PostLiteral Post, LoadDist Dist = LoadDist::DIST_NORM, ASMVM_VECTOR>                            \
    ASMVM_INLINE void name(U& dst, T*& src, int32_t step) {                                                            \
        name<T, Dist>(dst, asmvm::stepped<Post>(src, step * int64_t(sizeof(T))));                                      \
    }                                                                                                                  \
    template <class T, LoadDist Dist, class U>                                                                         \
    ASMVM_INLINE void name(U& even, U& odd, T* src, AddrReg address = {}) {                                            \
        const auto start = asmvm::at(asmvm::plus_bytes(src, address.offset));                                          \
        asmvm::instruction("RLOAD", even, odd, start, asmvm::distribution<Dist>());                                    \
    }                                                                                                                  \
    template <class T, PostLiteral Post, LoadDist Dist, class U>                                                       \
    ASMVM_INLINE void name(U& even, U& odd, T*& src, int32_t step) {                                                   \
        name<T, Dist>(even, odd, asmvm::stepped<Post>(src, step * int64_t(sizeof(T))));                                \
    }                                                                                                                  \
    template <class T, DataCopyMode, class U>                                                                          \
    ASMVM_INLINE void name(U& dst, T* src, uint32_t stride, MaskReg& mask) {                                           \
        asmvm::instruction("RLOAD_BLOCKS", dst, asmvm::at(src), mask, stride);                                         \
    }                                                                                                                  \
    template <class T, DataCopyMode Mode, PostLiteral Post, class U>                                                   \
    ASMVM_INLINE void name(U& dst, T*& src, uint32_t stride, uint32_t step, MaskReg& mask) {                           \
        name<T, Mode>(dst, asmvm::stepped<Post>(src, step * 32), stride, mask);                                        \
    }                                                                                                                  \
    template <class T, MaskDist Dist = MaskDist::DIST_NORM>                                                            \
    ASMVM_INLINE void name(MaskReg& dst, T* src, AddrReg address = {}) {                                               \
        const auto start = asmvm::at(asmvm::plus_bytes(src, address.offset));                                          \
        asmvm::instruction("RLOAD_MASK", dst, start, asmvm::word_for<Dist>("norm", "us", "ds"));                       \
    }                                                                                                                  \
    template <class T, PostLiteral Post, MaskDist Dist = MaskDist::DIST_NORM>                                          \
    ASMVM_INLINE void name(MaskReg& dst, T*& src, int32_t bytes) { name<T, Dist>(dst, asmvm::stepped<Post>(src, bytes)); }

#define ASMVM_STORES(name)                                                                                             \
    template <class T, StoreDist Dist = StoreDist::DIST_NORM, ASMVM_VECTOR>                                            \
    ASMVM_INLINE void name(T* dst, U& src, MaskReg& mask) {                                                            \
        asmvm::store_aligned(dst, src, mask, asmvm::distribution<Dist>());                                             \
    }                                                                                                                  \
    template <class T, StoreDist Dist = StoreDist::DIST_NORM, ASMVM_VECTOR>                                            \
    ASMVM_INLINE void name(T* dst, U& src, AddrReg address, MaskReg& mask) {                                           \
        name<T, Dist>(asmvm::plus_bytes(dst, address.offset), src, mask);                                              \
    }                                                                                                                  \
    template <class T, PostLiteral Post, StoreDist Dist = StoreDist::DIST_NORM, class U>                               \
    ASMVM_INLINE void name(T*& dst, U& src, int32_t step, MaskReg& mask) {                                             \
        name<T, Dist>(asmvm::stepped<Post>(dst, step * int64_t(sizeof(T))), src, mask);                                \
    }                                                                                                                  \
    template <class T, StoreDist Dist, class U>                                                                        \
    ASMVM_INLINE void name(T* dst, U& even, U& odd, MaskReg& mask) {                                                   \
        asmvm::instruction("RSTORE", asmvm::at(dst), even, odd, mask, asmvm::distribution<Dist>());                    \
    }                                                                                                                  \
    template <class T, StoreDist Dist, class U>                                                                        \
    ASMVM_INLINE void name(T* dst, U& even, U& odd, AddrReg address, MaskReg& mask) {                                  \
        name<T, Dist>(asmvm::plus_bytes(dst, address.offset), even, odd, mask);                                        \
    }                                                                                                                  \
    template <class T, DataCopyMode, class U>                                                                          \
    ASMVM_INLINE void name(T* dst, U& src, uint32_t stride, MaskReg& mask) {                                           \
        asmvm::instruction("RSTORE_BLOCKS", asmvm::at(dst), src, mask, stride);                                        \
    }                                                                                                                  \
    template <class T, DataCopyMode Mode, PostLiteral Post, class U>                                                   \
    ASMVM_INLINE void name(T*& dst, U& src, uint32_t stride, uint32_t step, MaskReg& mask) {                           \
        name<T, Mode>(asmvm::stepped<Post>(dst, step * 32), src, stride, mask);                                        \
    }                                                                                                                  \
    template <class T, MaskDist Dist = MaskDist::DIST_NORM>                                                            \
    ASMVM_INLINE void name(T* dst, MaskReg& src, AddrReg address = {}) {                                               \
        const auto start = asmvm::at(asmvm::plus_bytes(dst, address.offset));                                          \
        asmvm::instruction("RSTORE_MASK", start, src, asmvm::word_for<Dist>("norm", "pack"));                          \
    }                                                                                                                  \
    template <class T, PostLiteral Post, MaskDist Dist = MaskDist::DIST_NORM>                                          \
    ASMVM_INLINE void name(T*& dst, MaskReg& src, int32_t bytes) { name<T, Dist>(asmvm::stepped<Post>(dst, bytes), src); }

#define ASMVM_UPDATE PostLiteral Post = PostLiteral::POST_MODE_UPDATE
#define ASMVM_PRIME(name)                                                       \
    template <class T>                                                          \
    ASMVM_INLINE void name(UnalignReg& state, T* src, AddrReg address = {}) {   \
        state.block = asmvm::block_of(asmvm::plus_bytes(src, address.offset));  \
    }

#define ASMVM_UNALIGNED_LOADS(name)                                                                                    \
    template <class T, class U>                                                                                        \
    ASMVM_INLINE void name(U& dst, UnalignReg& state, T* src) { asmvm::load_unaligned(dst, state, src, asmvm::VECTOR_BYTES); } \
    template <class T, ASMVM_UPDATE, class U>                                                                          \
    ASMVM_INLINE void name(U& dst, UnalignReg& state, T*& src, uint32_t step) {                                        \
        asmvm::load_unaligned(dst, state, asmvm::stepped<Post>(src, step * sizeof(T)), step * sizeof(T));              \
    }                                                                                                                  \
    template <class T, class U>                                                                                        \
    ASMVM_INLINE void name(U& dst, UnalignReg& state, T*& src, AddrReg& address, uint32_t step) {                      \
        asmvm::load_unaligned(dst, state, asmvm::plus_bytes(src, address.offset), step * sizeof(T));                   \
        address.offset += step * sizeof(T);                                                                            \
    }

#define ASMVM_UNALIGNED_STORES(name)                                                                                   \
    template <class T, ASMVM_UPDATE, class U>                                                                          \
    ASMVM_INLINE void name(T*& dst, U& src, UnalignReg& state, uint32_t count) {                                       \
        static_assert(Post == PostLiteral::POST_MODE_UPDATE, "this store always moves its pointer on");                \
        asmvm::store_unaligned(asmvm::stepped<Post>(dst, count * sizeof(T)), src, state, count);                       \
    }                                                                                                                  \
    template <class T, ASMVM_UPDATE, class U>                                                                          \
    ASMVM_INLINE void name(T*&, U&, UnalignReg&, AddrReg&) { asmvm_not_modelled("an unaligned store by an AddrReg"); } \
    template <class T, ASMVM_UPDATE, ASMVM_VECTOR>                                                                     \
    ASMVM_INLINE void name(T* dst, U& src, UnalignReg& state) {                                                        \
        const int64_t start = asmvm::bytes_squeezed(), bytes = asmvm_recall("squeezed") - 1;                           \
        asmvm_assert(bytes >= 0, "this store must take turns with a Squeeze that has STORE_REG");                      \
        asmvm::store_unaligned(asmvm::plus_bytes(dst, start), src, state, bytes / sizeof(typename U::ActualT));        \
        asmvm_keep("squeezed", 0);                                                                                     \
        if constexpr (Post == PostLiteral::POST_MODE_UPDATE) asmvm_keep("AR", start + bytes + 1);                      \
    }                                                                                                                  \
    template <class T>                                                                                                 \
    ASMVM_INLINE void name(T*& dst, MaskReg& src, UnalignReg& state) {                                                 \
        const auto start = asmvm::at(asmvm::stepped<PostLiteral::POST_MODE_UPDATE>(dst, 32 / sizeof(T)));              \
        asmvm::instruction("RSTOREU_MASK", start, asmvm::for_lanes<T>(src), asmvm::Stream<false>{state.identity});     \
    }

#define ASMVM_FLUSH(name)                                                                                              \
    template <class T, ASMVM_UPDATE>                                                                                   \
    ASMVM_INLINE void name(T*& dst, UnalignReg& state, int32_t step) {                                                 \
        asmvm::stepped<Post>(dst, step * int64_t(sizeof(T)));                                                          \
        asmvm::flush(state);                                                                                           \
    }                                                                                                                  \
    template <class T>                                                                                                 \
    ASMVM_INLINE void name(T*, UnalignReg& state, AddrReg = {}) { asmvm::flush(state); }

#define ASMVM_GATHER(name)                                                                                             \
    template <class Result = DefaultType, class T, class Index = DefaultType, class U, class V>                        \
    ASMVM_INLINE void name(U& dst, T* src, V& indices, MaskReg& mask) {                                                \
        asmvm::instruction("RGATHER", dst, asmvm::at(src), indices, mask, asmvm::Word{sizeof(T) == 1 ? "unpack" : "norm"}); \
    }
#define ASMVM_GATHER_BLOCKS(name)                                                  \
    template <class T, class U, class V>                                           \
    ASMVM_INLINE void name(U& dst, T* src, V& offsets, MaskReg& mask) {            \
        asmvm::instruction("RGATHER_BLOCKS", dst, asmvm::at(src), offsets, mask);  \
    }
#define ASMVM_SCATTER(name)                                                  \
    template <class T, class Index = DefaultType, class U, class V>          \
    ASMVM_INLINE void name(T* dst, U& src, V& indices, MaskReg& mask) {      \
        asmvm::instruction("RSCATTER", asmvm::at(dst), src, indices, mask);  \
    }

ASMVM_BOTH_NAMES(ASMVM_LOADS, LoadAlign, DataCopy)
ASMVM_BOTH_NAMES(ASMVM_STORES, StoreAlign, DataCopy)
ASMVM_BOTH_NAMES(ASMVM_PRIME, LoadUnAlignPre, DataCopyUnAlignPre)
ASMVM_BOTH_NAMES(ASMVM_UNALIGNED_LOADS, LoadUnAlign, DataCopyUnAlign)
ASMVM_BOTH_NAMES(ASMVM_UNALIGNED_STORES, StoreUnAlign, DataCopyUnAlign)
ASMVM_BOTH_NAMES(ASMVM_FLUSH, StoreUnAlignPost, DataCopyUnAlignPost)
ASMVM_BOTH_NAMES(ASMVM_GATHER, Gather, DataCopyGather)
ASMVM_BOTH_NAMES(ASMVM_GATHER_BLOCKS, GatherB, DataCopyGatherB)
ASMVM_BOTH_NAMES(ASMVM_SCATTER, Scatter, DataCopyScatter)

template <class T, class U>
ASMVM_INLINE void Load(U& dst, T* src) { asmvm::by_lane("RLOADU", dst, asmvm::at(src)); }

template <class T, class U>
ASMVM_INLINE void Store(T* dst, U& src, uint32_t count = asmvm::VECTOR_BYTES * U::REG_NUM / sizeof(T)) {
    UnalignReg state;
    asmvm::store_unaligned(dst, src, state, count);
    asmvm::flush(state);
}

#undef ASMVM_VECTOR
#undef ASMVM_LOADS
#undef ASMVM_STORES
#undef ASMVM_UPDATE
#undef ASMVM_PRIME
#undef ASMVM_UNALIGNED_LOADS
#undef ASMVM_UNALIGNED_STORES
#undef ASMVM_FLUSH
#undef ASMVM_GATHER
#undef ASMVM_GATHER_BLOCKS
#undef ASMVM_SCATTER

}  // namespace Reg
}  // namespace AscendC
