"""Arithmetic and logic, lane by lane."""

from typing import Literal

import ml_dtypes
import numpy as np

from asmvm.plugin import Array, Compute, Fault, InstructionSet, Lanes, Target
from asmvm_isa.conditions import supported
from asmvm_isa.libraries import register_units
from asmvm_isa.numeric import arithmetic
from asmvm_isa.numeric.arithmetic import Kernel, Operation, with_constant
from asmvm_isa.register.operands import AnyReg, Mask, Merge, Reg, lane_count, lanes, require_integers

instructions = InstructionSet("Register arithmetic")

Subnormals = Literal["keep", "flush"]
"""The chip's own instructions flush; the vendor's library has longer routines that keep."""


def _masked(kernel: Kernel, d: Reg, sources: list[Reg], p: Mask, merge: Merge = "zeroing") -> Compute:
    inputs = [Lanes(source, d.dtype) for source in sources]
    return Compute(kernel, inputs, [lanes(d)], Lanes(p, d.dtype), merging=merge == "merging")


@instructions.family({"RADD": arithmetic.ADD, "RMAX": arithmetic.MAX, "RMIN": arithmetic.MIN}, pipe="V")
def mergeable(
    operation: Operation, target: Target, d: Reg, a: Reg, b: Reg, p: Mask, merge: Merge = "zeroing"
) -> Compute:
    """`d = {0.formula}` in the lanes that `p` has on. The others are cleared, or kept if `merging`."""
    compute = _masked(operation.kernel(d.dtype, target.saturate), d, [a, b], p, merge)
    compute.flow, compute.by_block = operation.flow, True
    return compute


@instructions.family(
    {
        "RSUB": arithmetic.SUB,
        "RMUL": arithmetic.MUL,
        "RPRELU": arithmetic.LEAKY_RELU,
        "RAND": arithmetic.AND,
        "ROR": arithmetic.OR,
        "RXOR": arithmetic.XOR,
    },
    pipe="V",
)
def binary(operation: Operation, target: Target, d: Reg, a: Reg, b: Reg, p: Mask) -> Compute:
    """`d = {0.formula}` in the lanes that `p` has on, and 0 in the others."""
    return mergeable(operation, target, d, a, b, p)


_SIGNED_COUNTS = supported(
    "b", "i8 i16 i32 i64", help="declare `{b}` with the signed type that is as wide as `{a}`"
)


@instructions.family(
    {"RSHL": arithmetic.SHL, "RSHR": arithmetic.SHR}, pipe="V", rules=[register_units(_SIGNED_COUNTS)]
)
def shift(operation: Operation, target: Target, d: Reg, a: Reg, b: AnyReg, p: Mask) -> Compute:
    """`d = {0.formula}` in the lanes that `p` has on, and 0 in the others.

    `b` holds integers as wide as `a`'s. A count that is negative or beyond that width shifts every
    bit out. A signed type keeps its sign when it shifts right.
    """
    require_integers(target, b, d.dtype.size)
    return binary(operation, target, d, a, b, p)


@instructions.family(
    {
        "RADDS": arithmetic.ADD,
        "RMULS": arithmetic.MUL,
        "RMAXS": arithmetic.MAX,
        "RMINS": arithmetic.MIN,
        "RLRELU": arithmetic.LEAKY_RELU,
    },
    pipe="V",
)
def with_scalar(operation: Operation, target: Target, d: Reg, a: Reg, b: float, p: Mask) -> Compute:
    """`d = {0.formula}` in the lanes that `p` has on, and 0 in the others.

    The number `b` is first converted to the registers' type.
    """
    constant = np.full(lane_count(target, d), d.dtype.scalar(b))
    return _masked(with_constant(operation.kernel(d.dtype, target.saturate), 1, constant), d, [a], p)


@instructions.family({"RSHLS": arithmetic.SHL, "RSHRS": arithmetic.SHR}, pipe="V")
def shift_by_scalar(operation: Operation, target: Target, d: Reg, a: Reg, b: int, p: Mask) -> Compute:
    """`d = {0.formula}` for a number of bits `b`, in the lanes that `p` has on, and 0 in the others."""
    if b < 0:
        raise Fault("operand", f"{target.mnemonic} cannot shift by {b} bits", help="shift the other way")
    return with_scalar(operation, target, d, a, min(b, 8 * d.dtype.size), p)


@instructions.family(
    {
        "RABS": arithmetic.ABS,
        "RNEG": arithmetic.NEG,
        "RRELU": arithmetic.RELU,
        "RNOT": arithmetic.NOT,
    },
    pipe="V",
)
def unary(operation: Operation, target: Target, d: Reg, a: Reg, p: Mask) -> Compute:
    """`d = {0.formula}` in the lanes that `p` has on, and 0 in the others."""
    # Flipped bits are not a number that could saturate.
    saturate = target.saturate and operation.domain != "integer"
    return _masked(operation.kernel(d.dtype, saturate), d, [a], p)


def _with_subnormals(operation: Operation, target: Target, d: Reg, subnormals: Subnormals) -> Kernel:
    compute = operation.kernel(d.dtype, target.saturate)
    if subnormals == "keep" or not d.dtype.is_float:
        return compute
    smallest = ml_dtypes.finfo(d.dtype.numpy).smallest_normal  # type: ignore[no-untyped-call]
    least = np.full(lane_count(target, d), smallest, d.dtype.numpy)

    def flushed(values: Array) -> Array:
        is_tiny = np.abs(values) < least
        # For one vector, searching the bytes is several times faster than `any`.
        return np.where(is_tiny, values * 0, values) if 1 in is_tiny.tobytes() else values

    def flushing(*arrays: Array) -> None:
        compute(*map(flushed, arrays[:-1]), arrays[-1])
        arrays[-1][...] = flushed(arrays[-1])

    return flushing


@instructions.define("RDIV", pipe="V")
def divide(target: Target, d: Reg, a: Reg, b: Reg, p: Mask, *, subnormals: Subnormals = "keep") -> Compute:
    """`d = a / b` in the lanes that `p` has on, and 0 in the others.

    With `flush`, a subnormal input or result is a zero of its sign.
    """
    return _masked(_with_subnormals(arithmetic.DIV, target, d, subnormals), d, [a, b], p)


@instructions.family({"REXP": arithmetic.EXP, "RLN": arithmetic.LOG, "RSQRT": arithmetic.SQRT}, pipe="V")
def transcendental(
    operation: Operation, target: Target, d: Reg, a: Reg, p: Mask, *, subnormals: Subnormals = "keep"
) -> Compute:
    """`d = {0.formula}` in the lanes that `p` has on, and 0 in the others. `subnormals` is as for RDIV."""
    return _masked(_with_subnormals(operation, target, d, subnormals), d, [a], p)


@instructions.define("RMULADDDST", pipe="V")
def accumulate_product(target: Target, d: Reg, a: Reg, b: Reg, p: Mask) -> Compute:
    """`d = a * b + d`, rounded once, in the lanes that `p` has on, and 0 in the others."""
    return _masked(arithmetic.MUL_ADD.kernel(d.dtype, target.saturate), d, [a, b, d], p)


@instructions.define("RMULDSTADD", pipe="V")
def scale_and_add(target: Target, d: Reg, a: Reg, b: Reg, p: Mask) -> Compute:
    """`d = d * a + b`, rounded once, in the lanes that `p` has on, and 0 in the others."""
    return _masked(arithmetic.MUL_ADD.kernel(d.dtype, target.saturate), d, [d, a, b], p)


@instructions.define("RAXPY", pipe="V")
def accumulate_scaled(target: Target, d: Reg, a: Reg, scalar: float, p: Mask) -> Compute:
    """`d = a * scalar + d`, rounded once, in the lanes that `p` has on, and 0 in the others."""
    kernel = with_constant(arithmetic.MUL_ADD.kernel(d.dtype, target.saturate), 1, d.dtype.scalar(scalar))
    return _masked(kernel, d, [a, d], p)
