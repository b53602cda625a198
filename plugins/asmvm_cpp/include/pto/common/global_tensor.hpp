// Views of global memory, in five dimensions.
#pragma once

#include <pto/common/constants.hpp>

namespace asmvm {

// Five numbers, each fixed by the type or DYNAMIC. No loop or index here is left for run time.
template <int64_t... Fixed>
struct Extents {
    static constexpr int64_t fixed[] = {Fixed...};
    static constexpr int dynamic_count = ((Fixed == pto::DYNAMIC) + ...);

    // From a value for every dimension, for each dynamic one, or for none.
    template <int Dim, class... Given>
    static ASMVM_INLINE constexpr int64_t choose(Given... given) {
        constexpr int count = sizeof...(Given);
        static_assert(count == 0 || count == sizeof...(Fixed) || count == dynamic_count,
                      "give a value for every dimension, or one for each that is DYNAMIC");
        if constexpr (fixed[Dim] != pto::DYNAMIC) return fixed[Dim];
        else if constexpr (count == 0) return 1;
        else {
            constexpr int position = count == sizeof...(Fixed) ? Dim : dynamic_before(Dim);
            const int64_t values[] = {static_cast<int64_t>(given)...};
            return values[position];
        }
    }

    static constexpr int dynamic_before(int dim) {
        return dim ? dynamic_before(dim - 1) + (fixed[dim - 1] == pto::DYNAMIC) : 0;
    }
};

template <class... Ts>
using if_numbers = std::enable_if_t<(std::is_convertible_v<Ts, int64_t> && ...), int>;

}  // namespace asmvm

namespace pto {

#define ASMVM_FIVE_NUMBERS(Name, statics, member)                                                                 \
    template <int64_t A = DYNAMIC, int64_t B = DYNAMIC, int64_t C = DYNAMIC, int64_t D = DYNAMIC,                 \
              int64_t E = DYNAMIC>                                                                                \
    struct Name {                                                                                                 \
        using Extents = asmvm::Extents<A, B, C, D, E>;                                                            \
        static constexpr int64_t statics[5] = {A, B, C, D, E};                                                    \
        int64_t member[5];                                                                                        \
        template <class... Given, asmvm::if_numbers<Given...> = 0>                                                \
        ASMVM_INLINE constexpr Name(Given... given)                                                               \
            : member{Extents::template choose<0>(given...), Extents::template choose<1>(given...),                \
                     Extents::template choose<2>(given...), Extents::template choose<3>(given...),                \
                     Extents::template choose<4>(given...)} {}                                                    \
    };
ASMVM_FIVE_NUMBERS(Shape, staticShape, shape)
ASMVM_FIVE_NUMBERS(Stride, staticStride, stride)
#undef ASMVM_FIVE_NUMBERS

template <class T>
struct remove_gm {
    using type = T;
};
template <class T>
using remove_gm_t = std::remove_cv_t<T>;

template <class Element, class Shape_, class Stride_, Layout Layout_ = Layout::ND>
struct GlobalTensor {
    using Shape = Shape_;
    using Stride = Stride_;
    using RawDType = remove_gm_t<Element>;
    using DType = RawDType;
    static constexpr Layout layout = Layout_;
    static constexpr const int64_t (&staticShape)[5] = Shape::staticShape;
    static constexpr const int64_t (&staticStride)[5] = Stride::staticStride;
    static constexpr Shape defaultShape{1, 1, 1, 1, 1};
    static constexpr Stride defaultStride{1, 1, 1, 1, 1};

    ASMVM_INLINE GlobalTensor(DType* data = nullptr, const Shape& shape = Shape(1, 1, 1, 1, 1),
                              const Stride& stride = Stride(1, 1, 1, 1, 1))
        : data_(data), shape_(shape), stride_(stride) {}

    ASMVM_INLINE DType* data() const { return data_; }
    ASMVM_INLINE int64_t GetShape(int dim) const { return 0 <= dim && dim < 5 ? shape_.shape[dim] : -1; }
    ASMVM_INLINE int64_t GetStride(int dim) const { return 0 <= dim && dim < 5 ? stride_.stride[dim] : -1; }

    template <int Dim>
    static constexpr int64_t GetShape() {
        static_assert(staticShape[Dim] != DYNAMIC, "this extent is DYNAMIC: call GetShape(dim)");
        return staticShape[Dim];
    }
    template <int Dim>
    static constexpr int64_t GetStride() {
        static_assert(staticStride[Dim] != DYNAMIC, "this stride is DYNAMIC: call GetStride(dim)");
        return staticStride[Dim];
    }
    template <int... Dims>
    ASMVM_INLINE void SetShape(decltype(int64_t(Dims))... extents) {
        static_assert(((staticShape[Dims] == DYNAMIC) && ...), "only a DYNAMIC extent can be set");
        ((shape_.shape[Dims] = extents), ...);
    }
    template <int... Dims>
    ASMVM_INLINE void SetStride(decltype(int64_t(Dims))... strides) {
        static_assert(((staticStride[Dims] == DYNAMIC) && ...), "only a DYNAMIC stride can be set");
        ((stride_.stride[Dims] = strides), ...);
    }

    DType* data_;
    Shape shape_;
    Stride stride_;
};

template <class T>
struct is_global : std::false_type {};
template <class Element, class Shape_, class Stride_, Layout Layout_>
struct is_global<GlobalTensor<Element, Shape_, Stride_, Layout_>> : std::true_type {};
template <class T>
constexpr bool is_global_data_v = is_global<T>::value;

}  // namespace pto

namespace asmvm {

struct Five {
    int64_t at[5];
};

// In a type, whatever follows from a DYNAMIC size is DYNAMIC.
ASMVM_INLINE constexpr int64_t times(bool in_type, int64_t a, int64_t b) {
    return in_type && (a == pto::DYNAMIC || b == pto::DYNAMIC) ? pto::DYNAMIC : a * b;
}
ASMVM_INLINE constexpr int64_t over(bool in_type, int64_t a, int64_t b) {
    return in_type && a == pto::DYNAMIC ? a : a / b;
}

// The five extents of a matrix in a layout.
template <class T, pto::Layout Which, bool InType>
ASMVM_INLINE constexpr Five matrix_shape(int64_t r, int64_t c) {
    using L = pto::Layout;
    constexpr int64_t c0 = pto::C0_SIZE_BYTE / sizeof(T);
    if constexpr (Which == L::NZ) return {1, over(InType, c, c0), over(InType, r, 16), 16, c0};
    else if constexpr (Which == L::MX_A_ZZ) return {1, over(InType, r, 16), over(InType, c, 2), 16, 2};
    else if constexpr (Which == L::MX_B_NN) return {1, over(InType, c, 16), over(InType, r, 2), 16, 2};
    else if constexpr (Which == L::MX_A_ND) return {1, 1, r, over(InType, c, 2), 2};
    else if constexpr (Which == L::MX_B_DN) return {1, 1, c, over(InType, r, 2), 2};
    else if constexpr (Which == L::MX_A_DN) return {1, 1, over(InType, c, 2), r, 2};
    else if constexpr (Which == L::MX_B_ND) return {1, 1, over(InType, r, 2), c, 2};
    else if constexpr (Which == L::HIF4_A_ZZ) return {1, over(InType, r, 16), c, 16, 4};
    else if constexpr (Which == L::HIF4_B_NN) return {1, over(InType, c, 16), r, 16, 4};
    else return {1, 1, 1, r, c};
}

// The five strides of a dense matrix in a layout.
template <class T, pto::Layout Which, bool InType>
ASMVM_INLINE constexpr Five matrix_strides(int64_t r, int64_t c) {
    using L = pto::Layout;
    constexpr int64_t c0 = pto::C0_SIZE_BYTE / sizeof(T);
    const int64_t all = times(InType, r, c);
    if constexpr (Which == L::NZ) return {all, times(InType, r, c0), 16 * c0, c0, 1};
    else if constexpr (Which == L::MX_A_ZZ) return {all, times(InType, c, 16), 32, 2, 1};
    else if constexpr (Which == L::MX_B_NN) return {all, times(InType, r, 16), 32, 2, 1};
    else if constexpr (Which == L::MX_A_ND) return {all, all, c, 2, 1};
    else if constexpr (Which == L::MX_B_DN) return {all, all, r, 2, 1};
    else if constexpr (Which == L::MX_A_DN) return {all, all, times(InType, r, 2), 2, 1};
    else if constexpr (Which == L::MX_B_ND) return {all, all, times(InType, c, 2), 2, 1};
    else if constexpr (Which == L::HIF4_A_ZZ) return {all, times(InType, c, 16), 64, 4, 1};
    else if constexpr (Which == L::HIF4_B_NN) return {all, times(InType, r, 16), 64, 4, 1};
    else if constexpr (Which == L::DN) return {all, all, all, 1, r};
    else return {all, all, all, c, 1};
}

template <template <int64_t...> class Numbers, const Five& F>
using Spread = Numbers<F.at[0], F.at[1], F.at[2], F.at[3], F.at[4]>;

}  // namespace asmvm

namespace pto {

#define ASMVM_MATRIX_NUMBERS(Name, Numbers, rule)                                                                 \
    template <class T, int64_t Rows, int64_t Cols, Layout Which>                                                  \
    inline constexpr asmvm::Five Name##Fixed = asmvm::rule<T, Which, true>(Rows, Cols);                           \
    template <class T, int64_t Rows = DYNAMIC, int64_t Cols = DYNAMIC, Layout Which = Layout::ND>                 \
    struct Name : asmvm::Spread<Numbers, Name##Fixed<T, Rows, Cols, Which>> {                                     \
        using Parent = asmvm::Spread<Numbers, Name##Fixed<T, Rows, Cols, Which>>;                                 \
        static constexpr int C0Size = C0_SIZE_BYTE / sizeof(T);                                                   \
        static_assert(Which != Layout::NZ || ((Rows == DYNAMIC || Rows % FRACTAL_NZ_ROW == 0) &&                  \
                                              (Cols == DYNAMIC || Cols % C0Size == 0)),                           \
                      "a matrix in Layout::NZ is whole fractals, of 16 rows of 32 bytes");                        \
        template <class... Given, asmvm::if_numbers<Given...> = 0, std::enable_if_t<sizeof...(Given) != 2, int> = 0> \
        ASMVM_INLINE constexpr Name(Given... given) : Parent(given...) {}                                         \
        ASMVM_INLINE constexpr Name(int64_t rows, int64_t cols) : Name(asmvm::rule<T, Which, false>(rows, cols)) {} \
        ASMVM_INLINE constexpr explicit Name(asmvm::Five f) : Parent(f.at[0], f.at[1], f.at[2], f.at[3], f.at[4]) {} \
    };
ASMVM_MATRIX_NUMBERS(TileShape2D, Shape, matrix_shape)
ASMVM_MATRIX_NUMBERS(BaseShape2D, Stride, matrix_strides)
#undef ASMVM_MATRIX_NUMBERS

}  // namespace pto
