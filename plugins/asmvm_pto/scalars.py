"""Scalar values as assembly expressions, folded as they are built."""

import re
from contextlib import suppress
from typing import NamedTuple

from asmvm.plugin import Fault, arithmetic

LOWEST, HIGHEST = -(2**63), 2**63 - 1

_LOOSEST_FIRST = ("?", "|", "^", "&", "== !=", "< <= > >=", "<< >>", "+ -", "* / %")
_BINDING = {symbol: level for level, symbols in enumerate(_LOOSEST_FIRST) for symbol in symbols.split()}
_ATOM = len(_LOOSEST_FIRST)
_COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
_IDENTITY = {"+": 0, "-": 0, "*": 1, "/": 1, "|": 0, "^": 0, "<<": 0, ">>": 0}


class Scalar(NamedTuple):
    """An expression. An integer's bounds let a clamp or a cast that changes nothing be left out."""

    text: str
    low: int = LOWEST
    high: int = HIGHEST
    sample: int | None = None
    """Its value when the parameters have their defaults, if they alone decide it."""
    binding: int = _ATOM
    summands: "tuple[Scalar, int] | None" = None
    """If it ends in a constant term: the rest, and that term."""

    def __str__(self) -> str:
        return self.text

    @property
    def constant(self) -> int | None:
        return self.low if self.low == self.high else None

    @property
    def is_simple(self) -> bool:
        """Whether it is a name or a literal."""
        return self.binding == _ATOM and "(" not in self.text

    @property
    def names(self) -> list[str]:
        return re.findall(r"\w+", self.text)

    def named(self, name: str) -> "Scalar":
        return Scalar(name, self.low, self.high, self.sample)

    def within(self, binding: int) -> str:
        return self.text if self.binding >= binding else f"({self.text})"


def integer(value: int) -> Scalar:
    text = "bitcast(i64, 1 << 63)" if value == LOWEST else str(value)
    return Scalar(text, value, value, value)


ZERO, ONE = integer(0), integer(1)


def bounds_of(dtype: str) -> tuple[int, int]:
    """Of a type of the assembly, or `i1`. Every 64-bit integer is held signed."""
    if dtype == "i1":
        return 0, 1
    if dtype[0] not in "iu" or dtype[1:] == "64":
        return LOWEST, HIGHEST
    count = 1 << int(dtype[1:])
    return (0, count - 1) if dtype[0] == "u" else (-count // 2, count // 2 - 1)


def wrapped(value: Scalar, dtype: str) -> Scalar:
    """An integer's low bits, read as that type."""
    low, high = bounds_of(dtype)
    if low <= value.low and value.high <= high:
        return value
    sample = None if value.sample is None else (value.sample - low) % (high - low + 1) + low
    if value.constant is not None and sample is not None:
        return integer(sample)
    return binary("&", value, ONE) if dtype == "i1" else Scalar(f"{dtype}({value})", low, high, sample)


def infix(symbol: str, a: Scalar, b: Scalar) -> Scalar:
    """An operator with nothing folded, as floats need it."""
    binding = _BINDING[symbol]
    bounds = (0, 1) if symbol in _COMPARISONS else (LOWEST, HIGHEST)
    return Scalar(f"{a.within(binding)} {symbol} {b.within(binding + 1)}", *bounds, binding=binding)


def binary(symbol: str, a: Scalar, b: Scalar) -> Scalar:
    """An operator on 64-bit integers."""
    sample = None
    if a.sample is not None and b.sample is not None:
        # A division by zero is a fault only if the kernel gets there.
        with suppress(Fault):
            sample = int(arithmetic.BINARY[symbol].on_integers(a.sample, b.sample))
    if sample is not None and None not in (a.constant, b.constant):
        return integer(sample)
    if symbol in ("+", "*") and a.constant is not None:
        a, b = b, a
    if b.constant is not None and b.constant == _IDENTITY.get(symbol):
        return a
    low, high = _bounds(symbol, a, b)
    if low == high:
        return integer(low)
    if symbol in ("+", "-") and b.constant is not None and abs(b.constant) < 2**32:
        rest, term = a.summands or (a, 0)
        term += b.constant if symbol == "+" else -b.constant
        total = infix("-" if term < 0 else "+", rest, integer(abs(term)))
        return total._replace(low=low, high=high, sample=sample, summands=(rest, term)) if term else rest
    return infix(symbol, a, b)._replace(low=low, high=high, sample=sample)


def _bounds(symbol: str, a: Scalar, b: Scalar) -> tuple[int, int]:
    ends = [LOWEST, HIGHEST]
    if symbol in _COMPARISONS:
        ends = [0, 1]
    elif symbol == "+":
        ends = [a.low + b.low, a.high + b.high]
    elif symbol == "-":
        ends = [a.low - b.high, a.high - b.low]
    elif symbol == "*":
        ends = [x * y for x in (a.low, a.high) for y in (b.low, b.high)]
    elif symbol == "/" and b.low > 0:
        ends = [min(a.low // b.low, 0), max(a.high // b.low, 0)]
    elif symbol == "%" and b.low > 0:
        ends = [0 if a.low >= 0 else 1 - b.high, b.high - 1]
    elif symbol == "&" and b.low >= 0:
        ends = [0, b.high]
    elif symbol in ("|", "^") and min(a.low, b.low) >= 0:
        ends = [0, (1 << max(a.high, b.high).bit_length()) - 1]
    return (min(ends), max(ends)) if min(ends) >= LOWEST and max(ends) <= HIGHEST else (LOWEST, HIGHEST)


def extreme(name: str, a: Scalar, b: Scalar) -> Scalar:
    """`min` or `max` of two integers."""
    for lesser, greater in ((a, b), (b, a)):
        if lesser.high <= greater.low:
            return lesser if name == "min" else greater
    pick = min if name == "min" else max
    sample = None if a.sample is None or b.sample is None else pick(a.sample, b.sample)
    return Scalar(f"{name}({a}, {b})", pick(a.low, b.low), pick(a.high, b.high), sample)


def call(name: str, a: Scalar, b: Scalar, low: int = LOWEST, high: int = HIGHEST) -> Scalar:
    """A function of the assembly on two integers, whose result is known to lie within those bounds."""
    sample = None
    if a.sample is not None and b.sample is not None:
        with suppress(Fault):
            sample = int(arithmetic.FUNCTIONS[name].on_integers(a.sample, b.sample))
    if sample is not None and None not in (a.constant, b.constant):
        return integer(sample)
    return Scalar(f"{name}({a}, {b})", low, high, sample)


def select(condition: Scalar, a: Scalar, b: Scalar) -> Scalar:
    if condition.constant is not None:
        return a if condition.constant else b
    text = f"{condition.within(1)} ? {a.within(1)} : {b.within(1)}"
    return Scalar(text, min(a.low, b.low), max(a.high, b.high), binding=0)


def dot(indices: "tuple[Scalar, ...]", strides: "tuple[Scalar, ...]", start: Scalar = ZERO) -> Scalar:
    for index, stride in zip(indices, strides, strict=True):
        start = binary("+", start, binary("*", index, stride))
    return start
