// The library's parameter structs have constructors, so the length of a braced list chooses among overloads.
#pragma once

#include <asmvm/builtins.h>

namespace asmvm {

// An aggregate that is made from nothing, or from its first fields if their number is among `Counts`.
template <class Fields, int... Counts>
struct Constructed : Fields {
    Constructed() = default;
    template <class... Values>
        requires((sizeof...(Values) == Counts) || ...)
    ASMVM_INLINE Constructed(Values... values) : Fields{values...} {}
};

}  // namespace asmvm
