// The registers as C++ objects, and how they become operands. An object holds only its identity.
#pragma once

#include <asmvm/ascendc/system.h>
#include <asmvm/ascendc/vectors.h>

namespace AscendC {

enum class SpecialPurposeReg { AR = 74 };

namespace Reg {

enum class RegLayout { UNKNOWN = -1, ZERO, ONE, TWO, THREE };
enum class SatMode { UNKNOWN = -1, NO_SAT, SAT };
enum class MaskMergeMode { UNKNOWN, MERGING, ZEROING };
enum class HighLowPart { LOWEST, HIGHEST };
enum class StoreMode { NOSTORED, STORED };
enum class RoundControl { NO_ROUND, ROUND };

struct DefaultType {};
struct RegTrait { int REG_NUM = 1; };
inline constexpr RegTrait RegTraitNumOne = {1}, RegTraitNumTwo = {2};

template <class T, const RegTrait& Trait = RegTraitNumOne>
struct RegTensor {
    using ActualT = T;
    static constexpr RegTrait trait = Trait;
    static constexpr int REG_NUM = Trait.REG_NUM;

    ASMVM_INLINE RegTensor()
        : identity(REG_NUM == 1 ? asmvm_new_register() : 0),
          lower(REG_NUM == 2 ? asmvm_new_register() : 0),
          upper(REG_NUM == 2 ? asmvm_new_register() : 0) {}
    ASMVM_INLINE RegTensor(const RegTensor& other) : RegTensor() { *this = other; }
    ASMVM_INLINE RegTensor& operator=(const RegTensor& other);

    // A pair has its first lanes in one register, and the rest in another. The chip splits it into low and high
    // words instead, so it has no `identity` by which a cast could read it as one register.
    long long identity, lower, upper;
};

struct MaskReg {
    ASMVM_INLINE MaskReg() : identity(asmvm_new_register()) {}
    ASMVM_INLINE MaskReg(const MaskReg& other) : MaskReg() { *this = other; }
    ASMVM_INLINE MaskReg& operator=(const MaskReg& other) { return asmvm_move_mask(identity, other.identity), *this; }

    long long identity;
};

// In bytes.
struct AddrReg { uint32_t offset = 0; };

struct UnalignReg {
    // Its stream, for stores.
    long long identity = asmvm_new_register();
    // The block of UB that it holds, for loads.
    uint64_t block = -1;
};
using UnalignRegForLoad = UnalignReg;
using UnalignRegForStore = UnalignReg;

}  // namespace Reg
}  // namespace AscendC

namespace asmvm {

constexpr uint32_t VECTOR_BYTES = 256;

template <class T> struct Vector { long long identity; };
template <class T> struct Mask { long long identity; };
template <bool IsFlush> struct Stream { long long identity; };
struct Counter { uint32_t value; };

template <int Bytes>
using Unsigned = std::conditional_t<Bytes == 1, uint8_t,
                                    std::conditional_t<Bytes == 2, uint16_t, std::conditional_t<Bytes == 4, uint32_t, uint64_t>>>;

// A mask for an instruction that takes the width of its lanes from the mask. A pair's mask is for lanes half as wide.
template <class T, int Registers = 1>
ASMVM_INLINE auto for_lanes(const AscendC::Reg::MaskReg& mask) { return Mask<Unsigned<sizeof(T) / Registers>>{mask.identity}; }

template <class T>
struct Writer<Vector<T>> {
    static ASMVM_INLINE void write(Vector<T> vector) { asmvm_vector(vector.identity, type_name<T>); }
};
template <class T, const AscendC::Reg::RegTrait& Trait>
struct Writer<AscendC::Reg::RegTensor<T, Trait>> {
    static ASMVM_INLINE void write(const AscendC::Reg::RegTensor<T, Trait>& r) { asmvm_vector(r.identity, type_name<T>); }
};
template <class T>
struct Writer<Mask<T>> {
    static ASMVM_INLINE void write(Mask<T> mask) { asmvm_mask(mask.identity, type_name<T>); }
};
template <>
struct Writer<AscendC::Reg::MaskReg> {
    static ASMVM_INLINE void write(const AscendC::Reg::MaskReg& mask) { asmvm_mask(mask.identity, ""); }
};
template <bool IsFlush>
struct Writer<Stream<IsFlush>> {
    static ASMVM_INLINE void write(Stream<IsFlush> stream) { asmvm_stream(stream.identity, IsFlush); }
};
template <>
struct Writer<Counter> {
    static ASMVM_INLINE void write(Counter counter) { asmvm_counter(counter.value); }
};

template <class T> inline constexpr const char* lack<Vector<T>> = lacking_type<T>;
template <class T, const AscendC::Reg::RegTrait& Trait>
inline constexpr const char* lack<AscendC::Reg::RegTensor<T, Trait>> =
    Trait.REG_NUM == 2 ? "this call on a pair of registers" : lacking_type<T>;

template <class T> inline constexpr bool is_pair = false;
template <class T, const AscendC::Reg::RegTrait& Trait>
inline constexpr bool is_pair<AscendC::Reg::RegTensor<T, Trait>> = Trait.REG_NUM == 2 && sizeof(T) == 8;

// What stands for an operand in the instruction for one register of a pair.
template <int Half, class Operand>
ASMVM_INLINE auto half_of(const Operand& operand) {
    if constexpr (is_pair<Operand>) {
        return Vector<typename Operand::ActualT>{Half ? operand.upper : operand.lower};
    } else if constexpr (std::is_same_v<Operand, AscendC::Reg::MaskReg>) {
        Mask<uint64_t> part{asmvm_new_register()};
        instruction("RMASK_UNPACK", part, operand, Word{Half ? "highest" : "lowest"});
        return part;
    } else {
        return operand;
    }
}
template <int Half, class T>
ASMVM_INLINE Address<T> half_of(const Address<T>& address) {
    return {static_cast<const volatile char*>(address.start) + Half * VECTOR_BYTES};
}

// An instruction in which no lane depends on another, so that it serves pairs too.
template <class... Operands>
ASMVM_INLINE void by_lane(const char* mnemonic, const Operands&... operands) {
    if constexpr ((is_pair<Operands> || ...)) {
        instruction(mnemonic, half_of<0>(operands)...);
        instruction(mnemonic, half_of<1>(operands)...);
    } else {
        instruction(mnemonic, operands...);
    }
}

template <AscendC::Reg::MaskMergeMode Mode>
ASMVM_INLINE auto merging() { return only_if<Mode == AscendC::Reg::MaskMergeMode::MERGING>(option("merge", Word{"merging"})); }

// The word for an enumerator.
template <auto Choice, class... Words>
ASMVM_INLINE constexpr Word word_for(Words... words) {
    static_assert(size_t(Choice) < sizeof...(Words), "the chip does not have this mode");
    const char* all[] = {words...};
    return {all[size_t(Choice)]};
}

}  // namespace asmvm

template <class T, const AscendC::Reg::RegTrait& Trait>
ASMVM_INLINE AscendC::Reg::RegTensor<T, Trait>& AscendC::Reg::RegTensor<T, Trait>::operator=(const RegTensor& other) {
    return asmvm::by_lane("RMOV", *this, other), *this;
}

// Many calls have an older name too, which `define` is given in turn.
#define ASMVM_BOTH_NAMES(define, name, older, ...) define(name, ##__VA_ARGS__) define(older, ##__VA_ARGS__)
