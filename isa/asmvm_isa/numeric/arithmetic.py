"""The elementwise operations that tile, vector and register instructions share.

Integers wrap. Floats follow IEEE 754, except that 16-bit results may be asked to saturate.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from asmvm.plugin import Array, DType, flows
from asmvm_isa.dtypes import F16, F32
from asmvm_isa.numeric import casts, half

Kernel = Callable[..., object]
"""Called like a ufunc, with the inputs and then the output. The inputs broadcast, and may be the output."""


@dataclass(frozen=True)
class Operation:
    """One function of numbers, for every type that it applies to."""

    formula: str
    """In terms of its inputs `a`, `b` and `c`."""
    build: Callable[[DType], Kernel]
    domain: Literal["float", "integer"] | None = None
    flow: flows.Flow = flows.by_element

    def kernel(self, dtype: DType, saturate: bool = False) -> Kernel:
        """With `saturate`, a 16-bit float result is the largest finite value for infinity and 0 for NaN."""
        compute = self.build(dtype)
        if not (saturate and dtype.is_float and dtype.size == F16.size):
            return compute
        limit = casts.largest(dtype)

        def saturating(*arrays: Array) -> None:
            compute(*arrays)
            casts.saturate_in_place(arrays[-1], limit)

        return saturating


def with_constant(kernel: Kernel, place: int, constant: Array) -> Kernel:
    """The kernel with one of its inputs fixed."""
    if place == 0:
        return partial(kernel, constant)
    if place == 1:
        return lambda first, *rest: kernel(first, constant, *rest)
    return lambda *arrays: kernel(*arrays[:place], constant, *arrays[place:])


def swapped(kernel: Kernel) -> Kernel:
    """The kernel with its two inputs exchanged."""
    return lambda a, b, out: kernel(b, a, out)


def _always(kernel: Kernel) -> Callable[[DType], Kernel]:
    return lambda dtype: kernel


def _truncating_divide(a: Array, b: Array, out: Array) -> None:
    """Division by zero sets every bit."""
    by_zero = b == 0
    np.floor_divide(a - np.fmod(a, b), b, out)
    np.copyto(out, ~np.zeros((), out.dtype), where=by_zero)


def _extremum(pick: np.ufunc, merge_signs: np.ufunc) -> Callable[[DType], Kernel]:
    """numpy leaves open which of two zeros wins; on the chips, -0 is less than +0."""

    def build(dtype: DType) -> Kernel:
        def kernel(a: Array, b: Array, out: Array) -> None:
            tied = a == b
            merged = merge_signs(a.view(dtype.bits), b.view(dtype.bits)) if np.count_nonzero(tied) else None
            pick(a, b, out=out)
            if merged is not None:
                np.copyto(out.view(dtype.bits), merged, where=tied)

        return kernel if dtype.is_float else lambda a, b, out: pick(a, b, out=out)

    return build


def _absolute_difference(dtype: DType) -> Kernel:
    subtract = SUB.build(dtype)

    def kernel(a: Array, b: Array, out: Array) -> None:
        subtract(a, b, out)
        np.absolute(out, out)

    return kernel


def _then_relu(first: Operation) -> Operation:
    def build(dtype: DType) -> Kernel:
        compute = first.build(dtype)

        def kernel(*arrays: Array) -> None:
            compute(*arrays)
            _relu(arrays[-1], arrays[-1])

        return kernel

    return Operation(f"max({first.formula}, 0)", build, first.domain)


def _then_add(first: Operation) -> Operation:
    def build(dtype: DType) -> Kernel:
        compute, add = first.build(dtype), ADD.build(dtype)

        def kernel(a: Array, b: Array, c: Array, out: Array) -> None:
            partial_result = np.empty(out.shape, out.dtype)  # `out` may be `c`.
            compute(a, b, partial_result)
            add(partial_result, c, out)

        return kernel

    return Operation(f"{first.formula} + c", build)


def _float_power(a: Array, b: Array, out: Array) -> None:
    """Adding zero drops the sign of a zero base, as the routines do."""
    out[...] = np.power(a.astype(np.float64) + 0.0, b.astype(np.float64))


def _power_by_logarithm(a: Array, b: Array, out: Array) -> None:
    """`exp(b * ln(a))`, mended where that is undefined or has lost the sign."""
    is_whole = np.isfinite(b) & (b == np.trunc(b))
    power = np.exp(np.log(np.where(is_whole, np.abs(a), a)) * b)
    power = np.where(is_whole & (a < 0) & (np.fmod(b, 2) != 0), -power, power)
    power = np.where(a == 0, np.where(b > 0, 0, np.inf), power)
    out[...] = np.where((b == 0) | (a == -1) & np.isinf(b), 1, power)


def _integer_power(a: Array, b: Array, out: Array) -> None:
    """A negative power is truncated, which leaves 0 unless the base is 1 or -1."""
    negative = b < 0
    out[...] = np.where(negative & (np.abs(a) != 1), 0, np.power(a, np.where(negative, b & 1, b)))


def _relu(a: Array, out: Array) -> None:
    zero = np.zeros((), out.dtype)
    np.maximum(a, zero, out=out)
    np.add(out, zero, out)  # Turns -0 into +0.


def _leaky_relu(a: Array, b: Array, out: Array) -> None:
    out[...] = np.where(a > 0, a, a * b)


def _bitwise(ufunc: np.ufunc) -> Callable[[DType], Kernel]:
    """Some chips work on the bits of floats too."""

    def build(dtype: DType) -> Kernel:
        return (
            (lambda *arrays: ufunc(*(each.view(dtype.bits) for each in arrays))) if dtype.is_float else ufunc
        )

    return build


def _reciprocal(dtype: DType) -> Kernel:
    divide, one = DIV.build(dtype), dtype.scalar(1)
    return lambda a, out: divide(one, a, out)


def _reciprocal_root(a: Array, out: Array) -> None:
    out[...] = np.reciprocal(np.sqrt(a.astype(F32.numpy, copy=False)))


def _fused_multiply_add(dtype: DType) -> Kernel:
    def kernel(a: Array, b: Array, c: Array, out: Array) -> None:
        exact_product = a.astype(np.float64) * b.astype(np.float64)
        out[...] = casts.round_to(casts.sticky_sum(exact_product, c.astype(np.float64)), dtype)

    return kernel if dtype.is_float else lambda a, b, c, out: np.add(a * b, c, out)


ADD = Operation("a + b", lambda dtype: half.add if dtype is F16 else np.add)
SUB = Operation("a - b", lambda dtype: half.subtract if dtype is F16 else np.subtract)
MUL = Operation("a * b", _always(np.multiply))
DIV = Operation("a / b", lambda dtype: np.divide if dtype.is_float else _truncating_divide)
REM = Operation("a - floor(a / b) * b", _always(np.remainder))
FMOD = Operation("a - trunc(a / b) * b", _always(np.fmod))
MAX = Operation("max(a, b)", _extremum(np.maximum, np.bitwise_and))
MIN = Operation("min(a, b)", _extremum(np.minimum, np.bitwise_or))
LEAKY_RELU = Operation("a > 0 ? a : a * b", _always(_leaky_relu), "float")
POW = Operation("a ** b", lambda dtype: _float_power if dtype.is_float else _integer_power)
POW_BY_LOGARITHM = Operation("a ** b", _always(_power_by_logarithm), "float")
ABS_SUB = Operation("abs(a - b)", _absolute_difference)
ADD_RELU = _then_relu(ADD)
SUB_RELU = _then_relu(SUB)
ADD_ADD = _then_add(ADD)
SUB_ADD = _then_add(SUB)

AND = Operation("a & b", _bitwise(np.bitwise_and), "integer", flows.by_bit_unless(False))
OR = Operation("a | b", _bitwise(np.bitwise_or), "integer", flows.by_bit_unless(True))
XOR = Operation("a ^ b", _bitwise(np.bitwise_xor), "integer", flows.by_bit)
SHL = Operation("a << b", _always(np.left_shift), "integer")
SHR = Operation("a >> b", _always(np.right_shift), "integer")
NOT = Operation("~a", _bitwise(np.invert), "integer", flows.by_bit)

ABS = Operation("abs(a)", _always(np.absolute))
NEG = Operation("-a", _always(np.negative))
RELU = Operation("max(a, 0)", _always(_relu))
RECIP = Operation("1 / a", _reciprocal)
EXP = Operation("exp(a)", _always(np.exp), "float")
LOG = Operation("ln(a)", _always(np.log), "float")
SQRT = Operation("sqrt(a)", _always(np.sqrt), "float")
RSQRT = Operation("1 / sqrt(a)", _always(_reciprocal_root), "float")
SQRT_THEN_RECIP = Operation("1 / sqrt(a)", _always(lambda a, out: np.reciprocal(np.sqrt(a), out)), "float")
"""The root is rounded to the element type."""

MUL_ADD = Operation("a * b + c", _fused_multiply_add, "float")
"""Rounded once."""
MUL_ADD_RELU = _then_relu(MUL_ADD)
_IN_TWO_STEPS = {MUL_ADD: _then_add(MUL), MUL_ADD_RELU: _then_relu(_then_add(MUL))}


def as_rounded(fused: Operation, dtype: DType, *, in_memory: bool) -> Operation:
    """A vector unit that works in memory rounds a product of f16 before it adds."""
    return _IN_TWO_STEPS[fused] if in_memory and dtype is F16 else fused


Comparison = Literal["eq", "ne", "lt", "le", "gt", "ge"]
COMPARISONS: dict[Comparison, np.ufunc] = {
    "eq": np.equal,
    "ne": np.not_equal,
    "lt": np.less,
    "le": np.less_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
}
