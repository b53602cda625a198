// Reductions of each pair, block or repeat, and of a whole tensor.
#pragma once

#include <asmvm/ascendc/vectors/routines.h>

namespace asmvm {

// Only a unit without vector registers keeps the extremum that it found last.
template <class T>
ASMVM_INLINE auto extremum_register() {
    return only_if<!has_vector_registers>(option("best", at(special_register<T>(EXTREMUM_REGISTER))));
}

// With vector registers, the library keeps the result of ReduceSum in a variable.
template <class T> inline T last_sum;

// A routine that ends by letting the scalar unit store its result has these flags around that.
template <class Store>
ASMVM_INLINE void on_scalar_unit(const Store& store) {
    set_and_wait<AscendC::HardEvent::V_S>();
    if constexpr (ON_VECTOR) store();
    set_and_wait<AscendC::HardEvent::S_V>();
    set_and_wait<AscendC::HardEvent::S_MTE3>();
}

// Leaves the flags and the mask of 2201's routine for an extremum of that many repeats, of which the last has `mask`.
template <class T, class Mask>
ASMVM_INLINE void finish_extremum(Mask mask, int32_t repeats, bool with_index) {
    if (repeats > 1 || !with_index) on_scalar_unit([] {});
    if (repeats <= 1) return leave_mask(mask);
    // Its last step takes the values from records of a value and an index.
    constexpr int records = lanes_of<T> / 2;
    int32_t left = (repeats + records - 1) / records;
    if (left > records) left = (left + records - 1) / records;
    const auto values = [](int n) { return n <= 0 ? 0 : 0x5555555555555555ull >> (n >= 32 ? 0 : 64 - 2 * n); };
    on_vector("SET_MASK", values(left), values(left - 32));
}

}  // namespace asmvm

namespace AscendC {

template <ReduceType Type, class T, class U, bool SetsMask = true, class Mask>
ASMVM_INLINE void ReduceRepeat(const LocalTensor<T>& dst, const LocalTensor<U>& src, Mask mask, int32_t repeats, int32_t dst_rep,
                               int32_t blk, int32_t rep, ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX) {
    using namespace asmvm;
    const auto steps = reduction_strides(dst_rep, blk, rep);
    const auto extremum = [&](Word record) {
        masked<SetsMask>(Type == ReduceType::MAX ? "VCMAX" : "VCMIN", mask, repeats, at(dst), at(src), record,
                         extremum_register<U>(), steps);
    };
    if constexpr (Type == ReduceType::SUM) masked<SetsMask>("VCADD", mask, repeats, at(dst), at(src), steps);
    else with_word(order, extremum, "value_index", "index_value", "value", "index");
}

template <ReduceType Type, class T, class U, bool SetsMask = true, class Mask>
ASMVM_INLINE void ReduceDataBlock(const LocalTensor<T>& dst, const LocalTensor<U>& src, Mask mask, int32_t repeats,
                                  int32_t dst_rep, int32_t blk, int32_t rep) {
    using namespace asmvm;
    constexpr const char* mnemonic = Type == ReduceType::SUM ? "VCGADD" : Type == ReduceType::MAX ? "VCGMAX" : "VCGMIN";
    masked<SetsMask>(mnemonic, mask, repeats, at(dst), at(src), reduction_strides(dst_rep, blk, rep));
}

template <ReduceType Type, class T, class U, bool SetsMask = true, class Mask>
ASMVM_INLINE void ReducePairElem(const LocalTensor<T>& dst, const LocalTensor<U>& src, Mask mask, int32_t repeats,
                                 int32_t dst_rep, int32_t blk, int32_t rep) {
    using namespace asmvm;
    static_assert(Type == ReduceType::SUM, "ReducePairElem only sums");
    masked<SetsMask>("VCPADD", mask, repeats, at(dst), at(src), reduction_strides(dst_rep, blk, rep));
}

// The older names. Those of whole repeats take the mask before the number of repeats, and the others after it.
#define ASMVM_WHOLE(Name, TYPE)                                                                                        \
    template <class T, bool SetsMask = true, class Result, class Mask>                                                 \
    ASMVM_INLINE void Name(const LocalTensor<Result>& dst, const LocalTensor<T>& src, Mask mask, int32_t repeats,      \
                           int32_t dst_rep, int32_t blk, int32_t rep, ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX) { \
        ReduceRepeat<ReduceType::TYPE, Result, T, SetsMask>(dst, src, mask, repeats, dst_rep, blk, rep, order);        \
    }
#define ASMVM_PARTS(Name, Call, TYPE)                                                                                  \
    template <class T, bool SetsMask = true, class Mask>                                                               \
    ASMVM_INLINE void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t repeats, Mask mask,           \
                           int32_t dst_rep, int32_t blk, int32_t rep) {                                                \
        Call<ReduceType::TYPE, T, T, SetsMask>(dst, src, mask, repeats, dst_rep, blk, rep);                            \
    }
ASMVM_WHOLE(WholeReduceSum, SUM) ASMVM_WHOLE(WholeReduceMax, MAX) ASMVM_WHOLE(WholeReduceMin, MIN)
ASMVM_PARTS(BlockReduceSum, ReduceDataBlock, SUM) ASMVM_PARTS(BlockReduceMax, ReduceDataBlock, MAX)
ASMVM_PARTS(BlockReduceMin, ReduceDataBlock, MIN) ASMVM_PARTS(PairReduceSum, ReducePairElem, SUM)
#undef ASMVM_PARTS
#undef ASMVM_WHOLE

template <class T, bool SetsMask = true, class Result>
ASMVM_INLINE void RepeatReduceSum(const LocalTensor<Result>& dst, const LocalTensor<T>& src, int32_t repeats, int32_t mask,
                                  int32_t /* dst_blk */, int32_t blk, int32_t dst_rep, int32_t rep) {
    WholeReduceSum<T, SetsMask>(dst, src, mask, repeats, dst_rep, blk, rep);
}

template <class T, bool SetsMask = true>
ASMVM_INLINE void ReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& work, int32_t count) {
    using namespace asmvm;
    if constexpr (has_vector_registers) {
        counted("VREDSUM", count, at(dst), at(src), at(work));
        if constexpr (ON_VECTOR && (std::is_same_v<T, float> || std::is_same_v<T, half>)) {
            set_and_wait<HardEvent::V_S>();
            last_sum<T> = dst(0);
        }
    } else if (count != 0) {
        T* const sum = special_register<T>(SUM_REGISTER);
        counted<SetsMask>("VREDSUM", count, at(sum), at(src));
        on_scalar_unit([&] { dst(0) = *sum; });
    }
}
template <class T, class Mask>
ASMVM_INLINE void ReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& work, Mask mask,
                            int32_t repeats, int32_t rep) {
    using namespace asmvm;
    masked<true>("VREDSUM", mask, repeats, at(dst), at(src), at(work), option("rep", list(rep)));
    if constexpr (!has_vector_registers) {
        if (repeats > lanes_of<T>) return keep_mask((repeats + lanes_of<T> - 1) / lanes_of<T>);
        // The routine leaves the count of its second step in the mask, where it then reads as a bitmap.
        if (repeats > 1) on_vector("SET_MASK", repeats);
        on_scalar_unit([] {});
    }
}

#define ASMVM_EXTREMUM(Name, mnemonic)                                                                                 \
    template <class T>                                                                                                 \
    ASMVM_INLINE void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& work,           \
                           int32_t count, bool with_index = false) {                                                   \
        using namespace asmvm;                                                                                         \
        with_word(with_index, [&](Word record) {                                                                       \
            on_vector(mnemonic, at(dst), at(src), at(work), record, extremum_register<T>(), option("count", count));   \
        }, "value", "value_index");                                                                                    \
        if (has_vector_registers || count == 0) return;                                                                \
        constexpr int lanes = lanes_of<T>;                                                                             \
        /* A partial last repeat is reduced apart, and a last step then chooses between two values. */                 \
        if (count > lanes && count % lanes) finish_extremum<T>(2, 1, false);                                           \
        else finish_extremum<T>(count, count / lanes, with_index);                                                     \
    }                                                                                                                  \
    template <class T, class Mask>                                                                                     \
    ASMVM_INLINE void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& work, Mask mask, \
                           int32_t repeats, int32_t rep, bool with_index = false) {                                    \
        using namespace asmvm;                                                                                         \
        with_word(with_index, [&](Word record) {                                                                       \
            on_vector(mnemonic, at(dst), at(src), at(work), record, extremum_register<T>(), mask_option(mask),         \
                      option("repeat", repeats), option("rep", list(rep)));                                            \
        }, "value", "value_index");                                                                                    \
        if constexpr (has_vector_registers) leave_mask(mask);                                                          \
        else finish_extremum<T>(mask, repeats, with_index);                                                            \
    }
ASMVM_EXTREMUM(ReduceMax, "VREDMAX") ASMVM_EXTREMUM(ReduceMin, "VREDMIN")
#undef ASMVM_EXTREMUM

template <class T>
ASMVM_INLINE T GetReduceRepeatSumSpr() {
    if constexpr (asmvm::has_vector_registers) return asmvm::last_sum<T>;
    else if constexpr (asmvm::ON_VECTOR) return *asmvm::special_register<T>(asmvm::SUM_REGISTER);
    else return T{};
}
template <class T>
ASMVM_INLINE T GetAccVal() { return GetReduceRepeatSumSpr<T>(); }

// `index` receives the bits of an integer.
template <class T>
ASMVM_INLINE void GetReduceRepeatMaxMinSpr(T& value, T& index) {
    if constexpr (asmvm::has_vector_registers) {
        asmvm_not_modelled("GetReduceRepeatMaxMinSpr on a chip that does not keep the extremum");
    } else if constexpr (asmvm::ON_VECTOR) {
        const T* record = asmvm::special_register<T>(asmvm::EXTREMUM_REGISTER);
        value = record[0], index = record[1];
    }
}
template <class T>
ASMVM_INLINE void GetReduceMaxMinCount(T& value, T& index) { GetReduceRepeatMaxMinSpr(value, index); }

}  // namespace AscendC
