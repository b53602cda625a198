"""Expressions of the assembly, as text.

A term is an expression that needs no brackets around it: a name, a number, a call, or something in brackets.
An integer of any width is held sign-extended to 64 bits, but an `i1` is 0 or 1. A pointer is an integer.
"""

import math
import operator
import re

from asmvm.plugin import Fault, arithmetic
from asmvm_cpp.ir.model import Type

FLOAT_TYPES = {"half": "f16", "bfloat": "bf16", "float": "f32"}
_INTEGER = re.compile(r"-?\d+")
_MONOTONIC = {"+": operator.add, "-": operator.sub, "*": operator.mul}
_MONOTONIC |= {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_NEUTRAL = {"+": 0, "-": 0, "*": 1, "/": 1, "<<": 0, ">>": 0, "|": 0, "^": 0, "&": -1}


class Bounded(str):
    """A term whose value is known to lie in a range, which spares wrapping it and settles comparisons."""

    low: int
    high: int

    def __str__(self) -> str:
        return self


def bounds(term: str | int) -> tuple[int, int]:
    """The least and the greatest value that an integer may have."""
    if isinstance(term, Bounded):
        return term.low, term.high
    value = known(str(term))
    return signed_range(64) if value is None else (value, value)


def signed_range(bits: int) -> tuple[int, int]:
    return (0, 1) if bits == 1 else (-(1 << bits - 1), (1 << bits - 1) - 1)


def within(term: str, low: int, high: int) -> str:
    """The same term, given that its value is in this range too."""
    least, most = bounds(term)
    if known(term) is not None or (low <= least and most <= high) or high < least or most < low:
        return term
    narrowed = Bounded(term)
    narrowed.low, narrowed.high = max(low, least), min(high, most)
    return narrowed


def _lies_in(term: str, low: int, high: int) -> bool:
    least, most = bounds(term)
    return low <= least and most <= high


def _bounds_of(left: tuple[int, int], symbol: str, right: tuple[int, int]) -> tuple[int, int] | None:
    """Of the exact result, before it wraps."""
    if symbol in ("==", "!="):
        are_apart = left[1] < right[0] or right[1] < left[0]
        return (int(symbol == "!="),) * 2 if are_apart else (0, 1)
    if symbol == "&" and max(left[0], right[0]) >= 0:
        return 0, min(high for low, high in (left, right) if low >= 0)
    if symbol in ("|", "^") and min(left[0], right[0]) >= 0:
        return 0, (1 << max(left[1], right[1]).bit_length()) - 1
    if symbol == "%" and right[0] > 0:
        return 0 if left[0] >= 0 else 1 - right[1], right[1] - 1
    if symbol in _MONOTONIC or (symbol == "/" and right[0] > 0) or (symbol == ">>" and right[0] >= 0):
        operate = _MONOTONIC.get(symbol) or arithmetic.BINARY[symbol].on_integers
        corners = [int(operate(a, b)) for a in left for b in right]
        return min(corners), max(corners)
    return None


def not_modelled(what: str, help: str = "write this part of the kernel in another way") -> Fault:
    return Fault("not-modelled", f"{what} is not modelled", help=help)


def literal(number: int | float) -> str:
    if isinstance(number, float) and math.isnan(number):
        return "-nan" if math.copysign(1, number) < 0 else "nan"
    return repr(number)


def known(term: str) -> int | None:
    """The integer that a term is, if it is a literal."""
    return int(term) if _INTEGER.fullmatch(term) else None


def bare(term: str) -> str:
    """Without its outer brackets, to stand as a whole operand."""
    return term[1:-1] if term.startswith("(") else term


def binary(left: str | int, symbol: str, right: str | int) -> str:
    """An operator on integers of 64 bits, folded where that is possible."""
    a, b = known(str(left)), known(str(right))
    if a is not None and b is not None and (b > 0 or symbol not in ("/", "%", "<<", ">>")):
        return str(arithmetic.BINARY[symbol].on_integers(a, b))
    if b is not None and b == _NEUTRAL.get(symbol):
        return str(left)
    if a is not None and symbol in "+*|^&" and a == _NEUTRAL[symbol]:
        return str(right)
    text = f"({left} {symbol} {right})"
    if symbol == "+" and b is not None and -(1 << 63) < b < 0:
        text = f"({left} - {-b})"
    low, high = _bounds_of(bounds(left), symbol, bounds(right)) or signed_range(64)
    if low < -(1 << 63) or high >= 1 << 63:
        return text
    return str(low) if low == high else within(text, low, high)


def choice(condition: str, then: str, otherwise: str) -> str:
    if then == otherwise or known(condition) is not None:
        return otherwise if known(condition) == 0 else then
    ends = (*bounds(then), *bounds(otherwise))
    return within(f"({condition} ? {then} : {otherwise})", min(ends), max(ends))


def negated(condition: str) -> str:
    if known(condition) is not None:
        return str(int(not known(condition)))
    return condition[1:] if condition.startswith("!") else f"!{condition}"


def wrapped(term: str, bits: int) -> str:
    """The low bits of a term, as an integer of that width is held."""
    if _lies_in(term, *signed_range(bits)):
        return term
    if bits == 1:
        return binary(term, "&", 1)
    if bits in (8, 16, 32) and known(term) is None:
        return within(f"i{bits}({bare(term)})", *signed_range(bits))
    return binary(binary(term, "<<", 64 - bits), ">>", 64 - bits)


def unsigned(term: str, bits: int) -> str:
    """An integer's bits, zero-extended."""
    mask = (1 << bits) - 1
    return term if bits in (1, 64) or _lies_in(term, 0, mask) else binary(term, "&", mask)


def signed(term: str, bits: int) -> str:
    return binary(0, "-", term) if bits == 1 else term


def is_number(type_: Type) -> bool:
    """Whether a term can stand for its values."""
    return type_.is_scalar and type_.bits <= 64


def register_type(type_: Type) -> str:
    """The type of the register that a value is loaded into."""
    if type_.name == "double":
        raise not_modelled("a `double` in memory or as a parameter", "use `float`")
    if not is_number(type_):
        raise not_modelled(f"a value of the type `{type_.name}`")
    return FLOAT_TYPES.get(type_.name, "i64")


def extreme(which: str, a: str, b: str) -> str:
    """`min` or `max`."""
    pick = min if which == "min" else max
    for lesser, greater in ((a, b), (b, a)):
        if bounds(lesser)[1] <= bounds(greater)[0]:
            return lesser if pick is min else greater
    return within(f"{which}({bare(a)}, {bare(b)})", *map(pick, bounds(a), bounds(b)))


def either(a: str, b: str) -> str:
    return "1" if "1" in (a, b) else f"({a} || {b})"


def every(conditions: list[str]) -> str:
    open_ = [each for each in conditions if each != "1"]
    return "0" if "0" in open_ else f"({' && '.join(open_)})" if open_ else "1"
