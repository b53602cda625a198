"""Expressions of the assembly, as text.

A term is an expression that needs no brackets around it: a name, a number, a call, or something in brackets.
An integer of any width is held sign-extended to 64 bits, but an `i1` is 0 or 1. A pointer is an integer.
"""

import math
import re

from asmvm.plugin import Fault, arithmetic
from asmvm_cpp.ir.model import Type

FLOAT_TYPES = {"half": "f16", "bfloat": "bf16", "float": "f32"}
_INTEGER = re.compile(r"-?\d+")
_NEUTRAL = {"+": 0, "-": 0, "*": 1, "/": 1, "<<": 0, ">>": 0, "|": 0, "^": 0, "&": -1}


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
    if symbol == "+" and b is not None and -(1 << 63) < b < 0:
        return f"({left} - {-b})"
    return f"({left} {symbol} {right})"


def choice(condition: str, then: str, otherwise: str) -> str:
    if then == otherwise or known(condition) is not None:
        return otherwise if known(condition) == 0 else then
    return f"({condition} ? {then} : {otherwise})"


def negated(condition: str) -> str:
    if known(condition) is not None:
        return str(int(not known(condition)))
    return condition[1:] if condition.startswith("!") else f"!{condition}"


def wrapped(term: str, bits: int) -> str:
    """The low bits of a term, as an integer of that width is held."""
    if bits == 1:
        return binary(term, "&", 1)
    if bits in (8, 16, 32) and known(term) is None:
        return f"i{bits}({bare(term)})"
    return binary(binary(term, "<<", 64 - bits), ">>", 64 - bits)


def unsigned(term: str, bits: int) -> str:
    """An integer's bits, zero-extended."""
    return term if bits in (1, 64) else binary(term, "&", (1 << bits) - 1)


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
    first, second = known(a), known(b)
    if first is None or second is None:
        return f"{which}({bare(a)}, {bare(b)})"
    return str(arithmetic.FUNCTIONS[which].on_integers(first, second))


def either(a: str, b: str) -> str:
    return f"({a} || {b})"


def every(conditions: list[str]) -> str:
    open_ = [each for each in conditions if each != "1"]
    return "0" if "0" in open_ else f"({' && '.join(open_)})" if open_ else "1"
