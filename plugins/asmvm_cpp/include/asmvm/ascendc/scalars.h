// Arithmetic on the scalar unit, and the library's small copy of the standard one.
#pragma once

#include <tuple>
#include <utility>

#include <asmvm/intrinsics/scalars.h>
#include <asmvm/ascendc/vectors.h>

namespace AscendC {

namespace Std {

using std::add_const, std::add_const_t, std::add_cv, std::add_cv_t, std::add_lvalue_reference, std::add_lvalue_reference_t,
    std::add_pointer, std::add_pointer_t, std::add_rvalue_reference, std::add_rvalue_reference_t, std::add_volatile,
    std::add_volatile_t, std::bool_constant, std::conditional, std::conditional_t, std::decay, std::decay_t, std::enable_if,
    std::enable_if_t, std::false_type, std::integral_constant, std::is_array, std::is_array_v, std::is_base_of,
    std::is_base_of_v, std::is_class, std::is_class_v, std::is_const, std::is_const_v, std::is_convertible,
    std::is_convertible_v, std::is_function, std::is_function_v, std::is_integral, std::is_integral_v, std::is_pointer,
    std::is_pointer_v, std::is_reference, std::is_reference_v, std::is_same, std::is_same_v, std::is_union, std::is_union_v,
    std::is_void, std::is_void_v, std::remove_const, std::remove_const_t, std::remove_cv, std::remove_cv_t,
    std::remove_cvref, std::remove_cvref_t, std::remove_extent, std::remove_extent_t, std::remove_pointer,
    std::remove_pointer_t, std::remove_reference, std::remove_reference_t, std::remove_volatile, std::remove_volatile_t,
    std::true_type;
using std::declval, std::forward, std::forward_as_tuple, std::get, std::ignore, std::index_sequence, std::integer_sequence,
    std::make_index_sequence, std::make_integer_sequence, std::make_tuple, std::move, std::tie, std::tuple,
    std::tuple_element, std::tuple_size, std::tuple_size_v;

template <size_t Value>
using Int = integral_constant<size_t, Value>;
template <class T, class... Types>
inline constexpr bool is_one_of_v = (is_same_v<T, Types> || ...);
template <class T, class... Types>
struct is_one_of : bool_constant<is_one_of_v<T, Types...>> {};
template <class T>
inline constexpr bool is_floating_point_v = is_one_of_v<remove_cv_t<T>, half, bfloat16_t, float, double>;
template <class T>
struct is_floating_point : bool_constant<is_floating_point_v<T>> {};

template <class T>
constexpr T min(const T& a, const T& b) { return a < b ? a : b; }
template <class T>
constexpr T max(const T& a, const T& b) { return a > b ? a : b; }
template <class T>
constexpr T abs(T value) { return value < 0 ? -value : value == 0 ? T(0) : value; }
template <class T, class Divisor>
constexpr auto ceil_division(const T& value, const Divisor& divisor) { return (value + divisor - 1) / divisor; }
template <class T, class Divisor>
constexpr auto ceil_align(const T& value, const Divisor& divisor) { return ceil_division(value, divisor) * divisor; }

}  // namespace Std

template <class A, class B>
struct IsSameType : std::is_same<A, B> {};
template <bool Condition, class A, class B>
struct Conditional : std::conditional<Condition, A, B> {};
template <class T, class... Types>
constexpr bool SupportType() { return Std::is_one_of_v<T, Types...>; }

constexpr uint32_t Ceil(uint32_t value, uint32_t divisor) { return (value + divisor - 1) / divisor; }
constexpr uint32_t DivCeil(uint32_t value, uint32_t divisor) { return Ceil(value, divisor); }
constexpr uint32_t ConstCeil(uint32_t value, uint32_t divisor) { return Ceil(value, divisor); }
constexpr uint32_t AlignUp(uint32_t value, uint32_t unit) { return Ceil(value, unit) * unit; }
constexpr int32_t CeilDivision(int32_t value, int32_t divisor) { return divisor ? (value + divisor - 1) / divisor : 0; }

template <int Bit>
ASMVM_INLINE int64_t GetBitCount(uint64_t bits) { return Bit ? bcnt1(bits) : bcnt0(bits); }
template <int Bit>
ASMVM_INLINE int64_t GetSFFValue(uint64_t bits) { return Bit ? sff1(bits) : sff0(bits); }
ASMVM_INLINE int64_t CountLeadingZero(uint64_t bits) { return clz(bits); }
ASMVM_INLINE int64_t CountBitsCntSameAsSignBit(int64_t bits) { return sflbits(bits); }
template <int Bit>
ASMVM_INLINE int64_t ScalarGetCountOfValue(uint64_t bits) { return GetBitCount<Bit>(bits); }
template <int Bit>
ASMVM_INLINE int64_t ScalarGetSFFValue(uint64_t bits) { return GetSFFValue<Bit>(bits); }
ASMVM_INLINE int64_t ScalarCountLeadingZero(uint64_t bits) { return CountLeadingZero(bits); }

template <class From, class To, RoundMode Mode>
ASMVM_INLINE To Cast(From value) {
    using R = RoundMode;
    static_assert(std::is_same_v<From, float>, "the scalar Cast takes a float");
    if constexpr (std::is_same_v<To, half>) {
        static_assert(Mode == R::CAST_ODD, "a scalar is cast to half with CAST_ODD");
        return conv_f322f16o(value);
    } else {
        static_assert(std::is_same_v<To, int32_t>, "a scalar is cast to half or int32_t");
        static_assert(Mode == R::CAST_RINT || Mode == R::CAST_ROUND || Mode == R::CAST_FLOOR || Mode == R::CAST_CEIL,
                      "a scalar is cast to int32_t with CAST_RINT, CAST_ROUND, CAST_FLOOR or CAST_CEIL");
        return Mode == R::CAST_FLOOR   ? conv_f322s32f(value)
               : Mode == R::CAST_CEIL  ? conv_f322s32c(value)
               : Mode == R::CAST_ROUND ? conv_f322s32a(value)
                                       : conv_f322s32r(value);
    }
}
template <class From, class To, RoundMode Mode>
ASMVM_INLINE To ScalarCast(From value) { return Cast<From, To, Mode>(value); }

ASMVM_INLINE float Cast(const bfloat16_t& value) { return value; }
ASMVM_INLINE float ToFloat(const bfloat16_t& value) { return value; }
template <class T>
ASMVM_INLINE float ToFloat(const T&) { return asmvm_not_modelled("ToFloat of this type"), 0; }
ASMVM_INLINE bfloat16_t Cast(const float& value) { return bfloat16_t(value); }
ASMVM_INLINE bfloat16_t ToBfloat16(const float& value) { return bfloat16_t(value); }

template <class T>
struct NumericLimits {
    static constexpr bool is_real = Std::is_floating_point_v<T>;
    static constexpr int width = 8 * sizeof(T), fraction = sizeof(T) == 4 ? 23 : std::is_same_v<T, half> ? 10 : 7;
    static constexpr uint64_t sign = 1ULL << (width - 1), infinite = (sign - 1) >> fraction << fraction;
    static constexpr T of(uint64_t bits) {
        if constexpr (is_real) return __builtin_bit_cast(T, std::conditional_t<sizeof(T) == 2, uint16_t, uint32_t>(bits));
        else return T(bits);
    }

    static constexpr T Max() { return of(is_real ? infinite - 1 : std::is_signed_v<T> ? sign - 1 : -1); }
    static constexpr T Lowest() { return of(is_real ? sign | (infinite - 1) : std::is_signed_v<T> ? sign : 0); }
    static constexpr T Min() { return is_real ? of(1 << fraction) : Lowest(); }
    static constexpr T Infinity() requires is_real { return of(infinite); }
    static constexpr T NegativeInfinity() requires is_real { return of(sign | infinite); }
    static constexpr T QuietNaN() requires is_real { return of(infinite | 1 << (fraction - 1)); }
    static constexpr T SignalingNaN() requires is_real { return of(infinite | 1 << (fraction - 2)); }
    static constexpr T DeNormMin() requires is_real { return of(1); }
#define ASMVM_FILL(name) \
    static ASMVM_INLINE void name(const LocalTensor<T>& dst, uint32_t count) { Duplicate(dst, name(), count); }
    ASMVM_FILL(Max) ASMVM_FILL(Lowest) ASMVM_FILL(Min) ASMVM_FILL(Infinity) ASMVM_FILL(NegativeInfinity)
    ASMVM_FILL(QuietNaN) ASMVM_FILL(SignalingNaN) ASMVM_FILL(DeNormMin)
#undef ASMVM_FILL
};

}  // namespace AscendC
