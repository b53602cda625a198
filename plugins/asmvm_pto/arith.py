"""The `arith` dialect. An integer is held as its signed value, and `i1` as 0 or 1."""

from functools import partial

import numpy as np

from asmvm_pto import scalars
from asmvm_pto.carried import parts_of, rebuilt
from asmvm_pto.lowering import Lowering, Rule, dtype_of, exactly, malformed, not_modelled, result_type
from asmvm_pto.scalars import (
    LOWEST,
    ONE,
    ZERO,
    Scalar,
    binary,
    call,
    extreme,
    infix,
    integer,
    select,
    wrapped,
)
from asmvm_pto.tree import Operation
from asmvm_pto.values import Meaning

MERGE_COUNTS = "vector<4xi16>"
"""The type into which `tmrgsort` counts. No operation that is modelled reads one."""
_SIGNED = {"addi": "+", "subi": "-", "muli": "*", "divsi": "/", "remsi": "%", "andi": "&", "ori": "|"}
_SIGNED |= {"xori": "^", "shli": "<<", "shrsi": ">>", "minsi": "min", "maxsi": "max"}
_SIGNED |= {"ceildivsi": "ceil", "floordivsi": "floor"}
_UNSIGNED = {"divui": "/", "remui": "%", "shrui": ">>", "minui": "min", "maxui": "max", "ceildivui": "ceil"}
_SIGN_DEPENDENT = ("/", "%", "min", "max", "ceil", "floor")
_FLOAT = {"addf": "+", "subf": "-", "mulf": "*", "divf": "/", "remf": "%"}
_ORDERS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
_OPPOSITES = {"eq": "ne", "ne": "eq", "lt": "ge", "le": "gt", "gt": "le", "ge": "lt"}


def is_float(dtype: str) -> bool:
    return dtype[0] not in "iu"


def _constant(lowering: Lowering, op: Operation) -> Scalar:
    (value,) = exactly(1, op.items)
    if value in ("true", "false") or isinstance(value, bool):
        return integer(value in ("true", True))
    if result_type(op) == MERGE_COUNTS:
        return ZERO
    dtype = dtype_of(result_type(op))
    if isinstance(value, int) and not is_float(dtype):
        return wrapped(integer((value - LOWEST) % 2**64 + LOWEST), dtype)
    if isinstance(value, int):
        # MLIR prints a float that has no short decimal form as its bits.
        return _float_result(lowering, op, f"bitcast({dtype}, {value:#x})")
    if not isinstance(value, float) or not is_float(dtype):
        raise malformed(f"needs a number of the type {dtype}")
    with np.errstate(over="ignore"):
        return Scalar(str(np.float32(value)) if dtype == "f32" else repr(value))


def _float_result(lowering: Lowering, op: Operation, text: str) -> Scalar:
    """A register of the result's type does the rounding."""
    register = lowering.register(exactly(1, op.results, "result")[0], dtype_of(result_type(op)))
    lowering.emit(f"{register} = {text}")
    return register


def _floats(lowering: Lowering, op: Operation, count: int) -> list[Scalar]:
    """The operands. A literal would count as an f64 unless it were rounded first."""
    dtype = dtype_of(exactly(1, op.types[:1], "type")[0])
    found = lowering.scalars(exactly(count, op.operands))
    return [each if each.text.isidentifier() else Scalar(f"{dtype}({each})") for each in found]


def require(lowering: Lowering, condition: Scalar, reason: str) -> None:
    if condition.constant != 1:
        lowering.emit(f'ASSERT {condition}, "{reason}"')


def _bits(dtype: str) -> int:
    return int(dtype[1:])


def _signed(value: Scalar, dtype: str) -> Scalar:
    return binary("-", ZERO, value) if dtype == "i1" else value


def as_unsigned(value: Scalar, dtype: str) -> Scalar:
    return value if dtype == "i1" else wrapped(value, f"u{dtype[1:]}")


def _ordered_unsigned(symbol: str, a: Scalar, b: Scalar) -> Scalar:
    """With their sign bits turned over, signed order is unsigned order."""
    if min(a.low, b.low) < 0 and symbol not in ("==", "!="):
        a, b = binary("^", a, integer(LOWEST)), binary("^", b, integer(LOWEST))
    return binary(symbol, a, b)


def _combined(symbol: str, a: Scalar, b: Scalar) -> Scalar:
    if symbol in ("min", "max"):
        return extreme(symbol, a, b)
    if symbol not in ("ceil", "floor"):
        return binary(symbol, a, b)
    if symbol == "ceil" and b.low > 0:
        return call("ceildiv", a, b)
    # A truncated quotient is one short on the side that the operands' signs give.
    is_short = binary(">=" if symbol == "ceil" else "<", binary("^", a, b), ZERO)
    step = binary("&", binary("!=", binary("%", a, b), ZERO), is_short)
    return binary("+" if symbol == "ceil" else "-", binary("/", a, b), step)


def _require_defined(lowering: Lowering, symbol: str, a: Scalar, b: Scalar, dtype: str) -> None:
    """MLIR gives these no value, and neither does the C++ that they become."""
    bits = _bits(dtype)
    lowest = -(1 << bits - 1)
    if symbol in ("<<", ">>") and not 0 <= b.low <= b.high < bits:
        is_within = binary("&", binary(">=", b, ZERO), binary("<", b, integer(bits)))
        require(lowering, is_within, f"a shift of {dtype} must be by 0 to {bits - 1} bits")
    elif symbol in ("/", "ceil", "floor") and a.low <= lowest and b.low <= -1 <= b.high:
        fits = binary("|", binary("!=", a, integer(lowest)), binary("!=", b, integer(-1)))
        require(lowering, fits, f"the quotient must fit {dtype}")


def _signed_operation(symbol: str, lowering: Lowering, op: Operation) -> Scalar:
    dtype = dtype_of(result_type(op))
    a, b = lowering.scalars(exactly(2, op.operands))
    if symbol in _SIGN_DEPENDENT:
        a, b = _signed(a, dtype), _signed(b, dtype)
    _require_defined(lowering, symbol, a, b, dtype)
    return wrapped(_combined(symbol, a, b), dtype)


def _unsigned_operation(symbol: str, lowering: Lowering, op: Operation) -> Scalar:
    dtype = dtype_of(result_type(op))
    a, b = (as_unsigned(each, dtype) for each in lowering.scalars(exactly(2, op.operands)))
    if symbol == ">>":
        _require_defined(lowering, symbol, a, b, dtype)
    return wrapped(_combined(symbol, a, b) if min(a.low, b.low) >= 0 else _of_64_bits(symbol, a, b), dtype)


def _of_64_bits(symbol: str, a: Scalar, b: Scalar) -> Scalar:
    """An unsigned operation on values whose top bit may be set."""
    if symbol in ("min", "max"):
        return select(_ordered_unsigned("<" if symbol == "min" else ">", a, b), a, b)
    if symbol == ">>":
        return call("lshr", a, b, 0 if b.low > 0 else LOWEST)
    quotient = call("udiv", a, b, 0 if b.low > 1 else LOWEST)
    remainder = call("urem", a, b, *((0, b.high - 1) if b.low > 0 else ()))
    if symbol == "ceil":
        return binary("+", quotient, binary("!=", remainder, ZERO))
    return quotient if symbol == "/" else remainder


def _predicate(op: Operation) -> tuple[str, str]:
    """Such as `s` and `lt`."""
    word = str(op.items[0]) if op.items else ""
    if word[-2:] not in _ORDERS:
        raise not_modelled(f"the predicate `{word}`")
    return word[:-2], word[-2:]


def _compare_integers(lowering: Lowering, op: Operation) -> Scalar:
    sign, order = _predicate(op)
    a, b = lowering.scalars(exactly(2, op.operands))
    dtype = dtype_of(result_type(op))
    if not sign:
        return binary(_ORDERS[order], a, b)
    if sign != "u":
        return binary(_ORDERS[order], _signed(a, dtype), _signed(b, dtype))
    return _ordered_unsigned(_ORDERS[order], as_unsigned(a, dtype), as_unsigned(b, dtype))


def _compare_floats(lowering: Lowering, op: Operation) -> Scalar:
    """An unordered predicate holds where the opposite ordered one does not."""
    nan_rule, order = _predicate(op)
    a, b = _floats(lowering, op, 2)
    order = _OPPOSITES[order] if nan_rule == "u" else order
    holds = binary("|", infix("<", a, b), infix(">", a, b)) if order == "ne" else infix(_ORDERS[order], a, b)
    return binary("==", holds, ZERO) if nan_rule == "u" else holds


def _select(lowering: Lowering, op: Operation) -> Meaning:
    condition, *values = exactly(3, op.operands)
    test, choices = lowering.get(condition, Scalar), [lowering.meaning(value) for value in values]
    if not isinstance(choices[0], Scalar):
        (name,), test = exactly(1, op.results, "result"), lowering.held(test, "condition")
        pairs = zip(*(parts_of(choice, choices[0]) for choice in choices), strict=True)
        parts = tuple(a if a == b else lowering.held(select(test, a, b), f"{name}_part") for a, b in pairs)
        return rebuilt(lowering, name, parts, choices, lowering.storages)
    chosen = select(test, *lowering.scalars(values))
    return _float_result(lowering, op, chosen.text) if is_float(dtype_of(result_type(op))) else chosen


def _float_operation(symbol: str, lowering: Lowering, op: Operation) -> Scalar:
    return _float_result(lowering, op, infix(symbol, *_floats(lowering, op, 2)).text)


def _float_extreme(name: str, lowering: Lowering, op: Operation, *, skips_nan: bool) -> Scalar:
    """Of two zeros, the negative one is the lesser."""
    a, b = _floats(lowering, op, 2)
    of_zeros = f"{a} + {b}" if name == "max" else f"-(-{a} - {b})"
    text = f"{a} == 0 && {b} == 0 ? {of_zeros} : {name}({a}, {b})"
    return _float_result(lowering, op, f"{a} != {a} ? {b} : {b} != {b} ? {a} : {text}" if skips_nan else text)


def _negate(lowering: Lowering, op: Operation) -> Scalar:
    return _float_result(lowering, op, f"-{_floats(lowering, op, 1)[0]}")


def _cast(lowering: Lowering, op: Operation, *, unsigned: bool = False) -> Scalar:
    source, target = map(dtype_of, exactly(2, [*op.types, *op.result_types], "type"))
    (value,) = _floats(lowering, op, 1) if is_float(source) else lowering.scalars(exactly(1, op.operands))
    if op.name == "arith.bitcast" and source != target and (is_float(source) or is_float(target)):
        value = Scalar(f"bitcast({target}, {source}({value}))", *scalars.bounds_of(target))
    elif is_float(source) and not is_float(target):
        value = _truncated(lowering, value, target, unsigned=unsigned)
    elif unsigned:
        value = as_unsigned(value, source)
        if value.low < 0 and is_float(target):
            # Half of it, with the lost bit kept for the rounding.
            half = binary("|", call("lshr", value, ONE, 0), binary("&", value, ONE))
            value = select(
                binary("<", value, ZERO), Scalar(f"({target}({half}) * 2)"), Scalar(f"{target}({value})")
            )
    elif not is_float(source):
        value = _signed(value, source)
    return _float_result(lowering, op, value.text) if is_float(target) else wrapped(value, target)


def _truncated(lowering: Lowering, value: Scalar, dtype: str, *, unsigned: bool) -> Scalar:
    """A float that the integer type cannot hold has no value as one."""
    count = 2 ** _bits(dtype)
    low, end = (0, count) if unsigned else (-count // 2, count // 2)
    above = f"{value} > {low - 1.0!r}" if low > LOWEST else f"{value} >= {float(low)!r}"
    require(lowering, Scalar(f"{above} && {value} < {float(end)!r}"), f"the float must fit {dtype}")
    if end > 2**63:
        return Scalar(f"i64({value} < {2.0**63!r} ? {value} : {value} - {2.0**64!r})")
    return Scalar(f"i64({value})")


_CASTS = ("index_cast", "trunci", "extsi", "sitofp", "fptosi", "extf", "truncf", "bitcast")
_UNSIGNED_CASTS = ("extui", "index_castui", "uitofp", "fptoui")

RULES: dict[str, Rule] = {
    "arith.constant": _constant,
    "arith.cmpi": _compare_integers,
    "arith.cmpf": _compare_floats,
    "arith.select": _select,
    "arith.negf": _negate,
    **{f"arith.{name}imumf": partial(_float_extreme, name, skips_nan=False) for name in ("min", "max")},
    **{f"arith.{name}numf": partial(_float_extreme, name, skips_nan=True) for name in ("min", "max")},
    "builtin.unrealized_conversion_cast": _cast,
    **{f"arith.{name}": partial(_signed_operation, symbol) for name, symbol in _SIGNED.items()},
    **{f"arith.{name}": partial(_unsigned_operation, symbol) for name, symbol in _UNSIGNED.items()},
    **{f"arith.{name}": partial(_float_operation, symbol) for name, symbol in _FLOAT.items()},
    **{f"arith.{name}": _cast for name in _CASTS},
    **{f"arith.{name}": partial(_cast, unsigned=True) for name in _UNSIGNED_CASTS},
}
