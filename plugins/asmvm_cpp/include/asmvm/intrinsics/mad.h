// The matrix products.
#pragma once

#include <asmvm/intrinsics/arguments.h>

namespace asmvm {

// Calls `product` with the operand that says what the sums start from. Starting from zero overrides the bias.
template <class Sum, class Product>
ASMVM_INLINE void start_sums(const void* bias, bool from_bias, bool from_zero, Product product) {
    if (from_bias && !from_zero) product(out_of<Sum>("bias", bias));
    else product(option("accumulate", !from_zero));
}

template <class Sum, class A, class B, class Form>
ASMVM_INLINE void multiply_factors(const void* c, const A* a, const B* b, const void* bias, uint16_t m, uint16_t k, uint16_t n,
                                   uint8_t unit_flag, bool from_bias, bool from_zero, Form form) {
    start_sums<Sum>(bias, from_bias, from_zero, [&](auto start) __attribute__((always_inline)) {
        instruction("MMAD", into<Sum>("l0c", c), out_of<A>("l0a", a), out_of<B>("l0b", b), start, option("m", m), option("k", k),
                    option("n", n), option("unit_flag", unit_flag), form);
    });
}

}  // namespace asmvm

template <class Sum, class A, class B>
ASMVM_INLINE void mad(Sum* c, A* a, B* b, uint64_t bias, uint16_t m, uint16_t k, uint16_t n, uint8_t unit_flag, bool aligns_k,
                      bool from_bias, bool from_zero) {
    asmvm::multiply_factors<Sum>(c, a, b, (const void*)bias, m, k, n, unit_flag, from_bias, from_zero,
                                 asmvm::option("k_align", aligns_k));
}

// In the other forms, the high half of `c` is the address of the bias.
template <class Sum, class A, class B>
ASMVM_INLINE void mad(Sum* c, A* a, B* b, uint16_t m, uint16_t k, uint16_t n, uint8_t unit_flag, bool aligns_k, bool from_bias,
                      bool from_zero) {
    using namespace asmvm;
    multiply_factors<Sum>(from_bias ? low_address(c) : c, a, b, high_address(c), m, k, n, unit_flag, from_bias, from_zero,
                          option("k_align", aligns_k));
}

template <class Sum, class A, class B>
ASMVM_INLINE void mad(Sum* c, A* a, B* b, uint64_t config) {
    using asmvm::bit_field;
    mad(c, a, b, bit_field(config, 0, 12), bit_field(config, 12, 12), bit_field(config, 24, 12), bit_field(config, 55, 2),
        bit_field(config, 58, 1), bit_field(config, 62, 1), bit_field(config, 63, 1));
}

ASMVM_INLINE void mad_s4(int32_t* c, const void* a, const void* b, uint16_t m, uint16_t k, uint16_t n, uint8_t unit_flag,
                         bool /* aligns_k */, bool from_bias, bool from_zero) {
    using namespace asmvm;
    multiply_factors<int32_t>(low_address(c), (const int8_t*)a, (const int8_t*)b, high_address(c), m, k, n, unit_flag, from_bias,
                              from_zero, option("nibbles", 1));
}

ASMVM_INLINE void mad_sp(int32_t* c, const int8_t* a, const int8_t* b, uint16_t m, uint16_t k, uint16_t n, uint8_t unit_flag,
                         bool from_bias, bool from_zero) {
    using namespace asmvm;
    start_sums<int32_t>(high_address(c), from_bias, from_zero, [&](auto start) __attribute__((always_inline)) {
        instruction("MMAD_SPARSE", into<int32_t>("l0c", low_address(c)), out_of<int8_t>("l0a", a), out_of<int8_t>("l0b", b),
                    out_of<uint8_t>("sparse", nullptr), start, option("m", m), option("k", k), option("n", n),
                    option("unit_flag", unit_flag));
    });
}

template <class A, class B>
ASMVM_INLINE void mad_mx(float* c, A* a, B* b, uint16_t m, uint16_t k, uint16_t n, uint8_t unit_flag, bool disables_gemv,
                         bool from_bias, bool from_zero) {
    using namespace asmvm;
    start_sums<float>(high_address(c), from_bias, from_zero, [&](auto start) __attribute__((always_inline)) {
        instruction("MMAD_MX", into<float>("l0c", from_bias ? low_address(c) : c), out_of<Moved<A>>("l0a", a),
                    out_of<Moved<B>>("l0b", b), out_of<uint8_t>("l0a_mx", nullptr), out_of<uint8_t>("l0b_mx", nullptr), start,
                    option("m", m), option("k", k), option("n", n), option("unit_flag", unit_flag), option("gemv", !disables_gemv),
                    fp4_format<A>("a_format"), fp4_format<B>("b_format"));
    });
}

ASMVM_UNMODELLED_FORM(mad, 13) ASMVM_UNMODELLED_FORM(mad_s4, 13)
