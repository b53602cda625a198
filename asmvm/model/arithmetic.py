"""The operators and functions of scalar expressions: C's, on wrapping i64 and on f64."""

import math
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

from asmvm.diagnostics.model import Fault
from asmvm.model.dtypes import I64_END, I64_MIN, wrap64


class Operator(NamedTuple):
    arity: int
    on_integers: Callable[..., Any]
    on_floats: Callable[..., Any] | None = None
    is_test: bool = False
    """Whether the result is 0 or 1 whatever the operands are."""
    is_real: bool = False
    """Whether the result is a float whatever the operands are."""


def _add(a: int, b: int) -> int:
    total = a + b
    return total if I64_MIN <= total < I64_END else wrap64(total)


def _multiply(a: int, b: int) -> int:
    product = a * b
    return product if I64_MIN <= product < I64_END else wrap64(product)


def _divide(a: int, b: int) -> int:
    if a >= 0 and b > 0:
        return a // b
    if b == 0:
        raise Fault("operand", "division by zero", help="test the divisor first")
    quotient = abs(a) // abs(b)
    return wrap64(quotient if (a < 0) == (b < 0) else -quotient)


def _remainder(a: int, b: int) -> int:
    return a % b if a >= 0 and b > 0 else wrap64(a - _divide(a, b) * b)


def _divide_floats(a: float, b: float) -> float:
    return a / b if b else a * math.copysign(math.inf, b)


def _remainder_of_floats(a: float, b: float) -> float:
    return math.fmod(a, b) if b and not math.isinf(a) else math.nan


def _square_root(a: float) -> float:
    return math.nan if a < 0 else math.sqrt(a)


def _shift_count(count: int) -> int:
    if count < 0:
        raise Fault("operand", f"a shift by {count} bits", help="shift the other way instead")
    return min(count, 64)


def _divide_up(a: int, b: int) -> int:
    quotient = _divide(a, b)
    return quotient + (quotient * b != a and (a < 0) == (b < 0))


def _unsigned(function: Callable[[int, int], int]) -> Operator:
    return Operator(2, lambda a, b: wrap64(function(a % 2**64, b % 2**64)))


def _test(compare: Callable[[Any, Any], bool]) -> Operator:
    def test(a: Any, b: Any) -> int:
        return 1 if compare(a, b) else 0

    return Operator(2, test, test, is_test=True)


def _not(a: Any) -> int:
    return 0 if a else 1


def _of_floats(choose: Callable[[float, float], float]) -> Callable[[float, float], float]:
    return lambda a, b: math.nan if a != a or b != b else float(choose(a, b))


BINARY = {
    "+": Operator(2, _add, operator.add),
    "-": Operator(2, lambda a, b: wrap64(a - b), operator.sub),
    "*": Operator(2, _multiply, operator.mul),
    "/": Operator(2, _divide, _divide_floats),
    "%": Operator(2, _remainder, _remainder_of_floats),
    "&": Operator(2, operator.and_),
    "|": Operator(2, operator.or_),
    "^": Operator(2, operator.xor),
    "<<": Operator(2, lambda a, b: wrap64(a << _shift_count(b))),
    ">>": Operator(2, lambda a, b: a >> _shift_count(b)),
    "<": _test(operator.lt),
    "<=": _test(operator.le),
    ">": _test(operator.gt),
    ">=": _test(operator.ge),
    "==": _test(operator.eq),
    "!=": _test(operator.ne),
}
UNARY = {
    "-": Operator(1, lambda a: wrap64(-a), operator.neg),
    "+": Operator(1, operator.pos, operator.pos),
    "~": Operator(1, operator.invert),
    "!": Operator(1, _not, _not, is_test=True),
}
FUNCTIONS = {
    "min": Operator(2, lambda a, b: a if a < b else b, _of_floats(min)),
    "max": Operator(2, lambda a, b: a if a > b else b, _of_floats(max)),
    "abs": Operator(1, lambda a: wrap64(abs(a)), abs),
    "sqrt": Operator(1, _square_root, _square_root, is_real=True),
    "ceildiv": Operator(2, _divide_up),
    "align_up": Operator(2, lambda a, b: _multiply(_divide_up(a, b), b)),
    "udiv": _unsigned(_divide),
    "urem": _unsigned(_remainder),
    "lshr": Operator(2, lambda a, b: wrap64(a % 2**64 >> _shift_count(b))),
    "clz": Operator(1, lambda a: 0 if a < 0 else 64 - a.bit_length()),
}
