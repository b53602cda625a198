// Comparing into packed bits, selecting by them, and the register that holds those of one repeat.
#pragma once

#include <asmvm/ascendc/vectors/arithmetic.h>

namespace asmvm {

template <class Use>
ASMVM_INLINE void with_comparison(AscendC::CMPMODE mode, const Use& use) {
    with_word(mode, [&](Word word) { use(option("mode", word)); }, "lt", "gt", "eq", "le", "ge", "ne");
}

// Without vector registers, a compare into a tensor neither takes its mask nor changes the kept one.
template <bool SetsMask> inline constexpr bool compares_under_mask = SetsMask && has_vector_registers;
// There, a select sets the mask whatever it is told.
template <bool SetsMask> inline constexpr bool selects_under_mask = SetsMask || !has_vector_registers;

// Calls `use` with the sources of a select. In mode 1, either may be the scalar.
template <int ScalarPlace, class A, class B, class Use>
ASMVM_INLINE void select_from(const A& a, const B& b, AscendC::SELMODE mode, const Use& use) {
    if constexpr (is_local<A> && is_local<B>) {
        if (!has_vector_registers || mode != AscendC::SELMODE::VSEL_TENSOR_SCALAR_MODE) return use(at(a), at(b), Nothing{});
    }
    with_scalar<ScalarPlace>(a, b, use);
}

}  // namespace asmvm

namespace AscendC {

template <class T, class U>
ASMVM_INLINE void Compare(const LocalTensor<U>& dst, const LocalTensor<T>& a, const LocalTensor<T>& b, CMPMODE mode,
                          uint32_t count) {
    using namespace asmvm;
    with_comparison(mode, [&](auto word) { on_vector("VCMP", at(dst), at(a), at(b), word, option("count", count)); });
}
template <class T, class U, bool SetsMask = true, class Mask>
ASMVM_INLINE void Compare(const LocalTensor<U>& dst, const LocalTensor<T>& a, const LocalTensor<T>& b, CMPMODE mode, Mask mask,
                          uint8_t repeats, const BinaryRepeatParams& p) {
    using namespace asmvm;
    with_comparison(mode, [&](auto word) {
        masked<compares_under_mask<SetsMask>>("VCMP", mask, repeats, at(dst), at(a), at(b), word, strides(p));
    });
}
template <class T, bool SetsMask = true, class Mask>
ASMVM_INLINE void Compare(const LocalTensor<T>& a, const LocalTensor<T>& b, CMPMODE mode, Mask mask,
                          const BinaryRepeatParams& p) {
    using namespace asmvm;
    with_comparison(mode, [&](auto word) { masked<SetsMask>("VCMP", mask, 1, compare_mask(), at(a), at(b), word, strides(p)); });
}

#define ASMVM_COMPARE_SCALAR(Name)                                                                                     \
    template <class = BinaryDefaultType, class = BinaryDefaultType, bool = true,                                       \
              const BinaryConfig& Config = DEFAULT_BINARY_CONFIG, class U, class A, class B>                           \
    ASMVM_INLINE void Name(const LocalTensor<U>& dst, const A& a, const B& b, CMPMODE mode, uint32_t count) {          \
        using namespace asmvm;                                                                                         \
        with_scalar<Config.scalarTensorIndex>(a, b, [&](auto... sources) {                                             \
            with_comparison(mode, [&](auto word) { on_vector("VCMPS", at(dst), sources..., word, option("count", count)); }); \
        });                                                                                                            \
    }                                                                                                                  \
    template <class = BinaryDefaultType, class = BinaryDefaultType, bool SetsMask = true,                              \
              const BinaryConfig& Config = DEFAULT_BINARY_CONFIG, class U, class A, class B, class Mask>               \
    ASMVM_INLINE void Name(const LocalTensor<U>& dst, const A& a, const B& b, CMPMODE mode, Mask mask, uint8_t repeats, \
                           const UnaryRepeatParams& p) {                                                               \
        using namespace asmvm;                                                                                         \
        with_scalar<Config.scalarTensorIndex>(a, b, [&](auto... sources) {                                             \
            with_comparison(mode, [&](auto word) {                                                                     \
                masked<compares_under_mask<SetsMask>>("VCMPS", mask, repeats, at(dst), sources..., word, strides(p));  \
            });                                                                                                        \
        });                                                                                                            \
    }
ASMVM_COMPARE_SCALAR(Compares) ASMVM_COMPARE_SCALAR(CompareScalar)
#undef ASMVM_COMPARE_SCALAR

// With vector registers the compare mask is a variable, which the library copies between two barriers.
#define ASMVM_MOVE_MASK(Name, to, from)                                             \
    template <class T>                                                              \
    ASMVM_INLINE void Name(const LocalTensor<T>& tensor) {                          \
        if constexpr (asmvm::has_vector_registers) pipe_barrier(PIPE_ALL);          \
        asmvm::on_vector("VMOVMASK", to, from);                                     \
        if constexpr (asmvm::has_vector_registers) pipe_barrier(PIPE_ALL);          \
    }
ASMVM_MOVE_MASK(GetCmpMask, asmvm::at(tensor), asmvm::compare_mask())
ASMVM_MOVE_MASK(SetCmpMask, asmvm::compare_mask(), asmvm::at(tensor))
#undef ASMVM_MOVE_MASK

template <class = BinaryDefaultType, class = BinaryDefaultType, const BinaryConfig& Config = DEFAULT_BINARY_CONFIG, class T,
          class U, class A, class B>
ASMVM_INLINE void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const A& a, const B& b, SELMODE mode,
                         uint32_t count) {
    using namespace asmvm;
    select_from<Config.scalarTensorIndex>(a, b, mode, [&](auto... sources) {
        counted("VSEL", count, at(dst), at(bits), sources..., option("mode", mode));
    });
}
template <class = BinaryDefaultType, class = BinaryDefaultType, bool SetsMask = true,
          const BinaryConfig& Config = DEFAULT_BINARY_CONFIG, class T, class U, class A, class B, class Mask>
ASMVM_INLINE void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const A& a, const B& b, SELMODE mode, Mask mask,
                         uint8_t repeats, const BinaryRepeatParams& p) {
    using namespace asmvm;
    select_from<Config.scalarTensorIndex>(a, b, mode, [&](auto first, auto second, auto swap) {
        const auto issue = [&](auto steps) {
            masked<selects_under_mask<SetsMask>>("VSEL", mask, repeats, at(dst), at(bits), first, second, swap,
                                                 option("mode", mode), steps);
        };
        if constexpr (std::is_same_v<decltype(first), decltype(second)>) issue(strides(p));
        else issue(strides({p.dstBlkStride, p.src0BlkStride, p.dstRepStride, p.src0RepStride}));
    });
}

// These two obey the kept mask, and take the bits, their address or the scalar from the compare mask.
template <class T, SELMODE Mode>
ASMVM_INLINE void Select(const LocalTensor<T>& dst, const LocalTensor<T>& a, const LocalTensor<T>& b, uint8_t repeats,
                         const BinaryRepeatParams& p) {
    using namespace asmvm;
    const auto select = [&](auto bits, auto choice) {
        on_vector("VSEL", at(dst), bits, at(a), at(b), choice, option("repeat", repeats), strides(p));
    };
    if constexpr (Mode == SELMODE::VSEL_TENSOR_TENSOR_MODE) select(at_ub<uint8_t>(0), option("offset", compare_mask<uint32_t>()));
    else select(compare_mask(), option("mode", Mode));
}
template <class T, class U>
ASMVM_INLINE void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& a, uint8_t repeats,
                         const BinaryRepeatParams& p) {
    using namespace asmvm;
    on_vector("VSEL", at(dst), at(bits), at(a), option("element", compare_mask<T>()), option("repeat", repeats),
              strides({p.dstBlkStride, p.src0BlkStride, p.dstRepStride, p.src0RepStride}));
}

}  // namespace AscendC
