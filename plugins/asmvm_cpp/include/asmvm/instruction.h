// Turns C++ values into the row of calls that is one instruction:
//
//     asmvm::instruction("VADDS", at(dst), at(src), 2.5f, option("repeat", n), option("blk", list(1, 1)));
//
// An operand is a number, a string or Word, or what a function below returns. A type or memory that asmvm lacks makes
// the row `not-modelled`.
#pragma once

#include <type_traits>

#include <asmvm/builtins.h>

namespace asmvm {

#if __NPU_ARCH__ == 2201
constexpr bool has_vector_registers = false;
#else
constexpr bool has_vector_registers = true;
#endif

#ifdef __DAV_CUBE__
constexpr bool ON_CUBE = true;
#else
constexpr bool ON_CUBE = false;
#endif
#ifdef __DAV_VEC__
constexpr bool ON_VECTOR = true;
#else
constexpr bool ON_VECTOR = false;
#endif

// The assembly's name for a type, or null.
template <class T>
inline constexpr const char* type_name = nullptr;
template <class T>
inline constexpr const char* type_name<const T> = type_name<T>;
template <class T>
inline constexpr const char* type_name<volatile T> = type_name<T>;
#define ASMVM_TYPE(T, name) template <> inline constexpr const char* type_name<T> = name;
ASMVM_TYPE(half, "f16") ASMVM_TYPE(bfloat16_t, "bf16") ASMVM_TYPE(float, "f32")
ASMVM_TYPE(float8_e4m3_t, "f8e4m3") ASMVM_TYPE(float8_e5m2_t, "f8e5m2")
ASMVM_TYPE(signed char, "i8") ASMVM_TYPE(short, "i16") ASMVM_TYPE(int, "i32")
ASMVM_TYPE(long, "i64") ASMVM_TYPE(long long, "i64")
ASMVM_TYPE(unsigned char, "u8") ASMVM_TYPE(unsigned short, "u16") ASMVM_TYPE(unsigned, "u32")
ASMVM_TYPE(unsigned long, "u64") ASMVM_TYPE(unsigned long long, "u64") ASMVM_TYPE(bool, "u8")
// A hifloat8_t that a product takes for a number, and not for a byte.
struct Hif8Factor { unsigned char bits; };
ASMVM_TYPE(Hif8Factor, "hif8")
#undef ASMVM_TYPE

// Tiles and printing know the encoded types too. To the other instructions those are bytes.
template <class T> inline constexpr const char* element_name = type_name<T>;
template <> inline constexpr const char* element_name<hifloat8_t> = "hif8";
template <> inline constexpr const char* element_name<float8_e8m0_t> = "f8e8m0";
template <> inline constexpr const char* element_name<float4_e2m1x2_t> = "f4e2m1x2";
template <> inline constexpr const char* element_name<float4_e1m2x2_t> = "f4e1m2x2";

template <class T>
inline constexpr bool is_fp4 = std::is_same_v<T, float4_e1m2x2_t> || std::is_same_v<T, float4_e2m1x2_t>;

// A keyword, or a pipe.
struct Word {
    const char* text;
};

// An operand that is left out.
struct Nothing {};

template <class Value>
struct Option {
    const char* name;
    Value value;
};

template <class Element>
struct Address {
    const volatile void* start;
};

template <int Length>
struct List {
    long long items[Length];
};

// `name=value`.
template <class Value>
ASMVM_INLINE Option<Value> option(const char* name, Value value) { return {name, value}; }

// The operand if the condition holds, and otherwise none.
template <bool Condition, class Operand>
ASMVM_INLINE auto only_if(Operand operand) {
    if constexpr (Condition) return operand;
    else return Nothing{};
}

// For MMAD_MX, which takes floats of 4 bits as bytes.
template <class T>
ASMVM_INLINE auto fp4_format(const char* name) {
    return only_if<is_fp4<T>>(option(name, Word{std::is_same_v<T, float4_e1m2x2_t> ? "e1m2" : "e2m1"}));
}

// Where a pointer leads, in global or on-chip memory. The other operands say how much is covered.
template <class Element>
ASMVM_INLINE Address<std::remove_cv_t<Element>> at(Element* pointer) { return {pointer}; }

// `[a, b, ...]`.
template <class... Items>
ASMVM_INLINE List<sizeof...(Items)> list(Items... items) { return {{static_cast<long long>(items)...}}; }

// Why an operand of this type cannot be given, or null.
template <class T, class = void> inline constexpr const char* lack = nullptr;
template <class T> inline constexpr const char* lacking_type = type_name<T> ? nullptr : "this element type";
template <class T> inline constexpr const char* lack<Option<T>> = lack<T>;
template <class T> inline constexpr const char* lack<Address<T>> = lacking_type<T>;

template <class... Operands>
constexpr const char* first_lack() {
    const char* found = nullptr;
    ((found = found ? found : lack<Operands>), ...);
    return found;
}

// A number. A library specialises it for its own classes.
template <class T, class = void>
struct Writer {
    static ASMVM_INLINE void write(const T& operand) {
        if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) asmvm_integer(static_cast<long long>(operand));
        else if constexpr (std::is_same_v<T, double>) asmvm_real(operand);
        else asmvm_real(static_cast<float>(operand));
    }
};

ASMVM_INLINE void put(Nothing) {}
ASMVM_INLINE void put(Word word) { asmvm_word(word.text); }
ASMVM_INLINE void put(const char* word) { asmvm_word(word); }

template <class T>
ASMVM_INLINE void put(const T& operand) { Writer<T>::write(operand); }

template <class Element>
ASMVM_INLINE void put(const Address<Element>& address) { asmvm_element(address.start, type_name<Element>); }

template <int Length>
ASMVM_INLINE void put(const List<Length>& list) {
    static_assert(Length <= 5);
    const long long* n = list.items;
    asmvm_integers(Length, n[0], n[1 % Length], n[2 % Length], n[3 % Length], n[4 % Length]);
}

template <class Value>
ASMVM_INLINE void put(const Option<Value>& named) {
    asmvm_option(named.name);
    put(named.value);
}

template <class... Operands>
ASMVM_INLINE void instruction(const char* mnemonic, const Operands&... operands) {
    if constexpr (constexpr const char* what = first_lack<Operands...>(); what != nullptr) {
        asmvm_not_modelled(what);
    } else {
        asmvm_begin(mnemonic);
        (put(operands), ...);
        asmvm_end();
    }
}

// Ascend C's calls for one kind of core do nothing on the other, so that both can run the same code.
template <class... Operands>
ASMVM_INLINE void on_cube(const char* mnemonic, const Operands&... operands) {
    if constexpr (ON_CUBE) instruction(mnemonic, operands...);
}

template <class... Operands>
ASMVM_INLINE void on_vector(const char* mnemonic, const Operands&... operands) {
    if constexpr (ON_VECTOR) instruction(mnemonic, operands...);
}

}  // namespace asmvm
