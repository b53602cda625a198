"""Arithmetic in two steps, or with two results."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from asmvm.plugin import Array, Compute, Fault, InstructionSet, Lanes, Target
from asmvm_isa.conversion import kernel_for
from asmvm_isa.dtypes import F16, F32
from asmvm_isa.numeric import arithmetic
from asmvm_isa.register.operands import AnyReg, Mask, Reg, lane_count, lanes, require_two

instructions = InstructionSet("Fused register arithmetic")

Layout = Literal["zero", "one"]


def _where_on(undefined: Sequence[Array], values: Sequence[Array]) -> Array:
    """For inputs of which the last is the mask."""
    *inputs, in_mask = undefined
    return np.asarray((np.any([each != 0 for each in inputs], axis=0) & values[-1]) | (in_mask != 0))


def _require_type(register: AnyReg, wanted: object) -> None:
    if register.dtype is not wanted:
        message = f"the result is {wanted}, but `{register.name}` is {register.dtype}"
        raise Fault("operand", message, help=f"use a register of {wanted}", at=register.name)


@instructions.define("RABSSUB", pipe="V")
def distance(target: Target, d: Reg, a: Reg, b: Reg, p: Mask) -> Compute:
    """`d = abs(a - b)` in the lanes that `p` has on, and 0 in the others."""
    kernel = arithmetic.ABS_SUB.kernel(d.dtype, target.saturate)
    return Compute(kernel, [lanes(a), lanes(b)], [lanes(d)], Lanes(p, d.dtype))


@instructions.define("REXPSUB", pipe="V", domain="float")
def exponential(target: Target, d: AnyReg, a: Reg, b: Reg, p: Mask, layout: Layout = "zero") -> Compute:
    """`d = exp(a - b)`, worked out in f32, in the lanes that `p` has on, and 0 in the others.

    `d` is f32. Of f16, `layout` chooses the even or the odd lanes; `p` is read at the lanes of `d`.
    """
    _require_type(d, F32)
    read = slice(None) if a.dtype.size == F32.size else slice(layout == "one", None, 2)

    def kernel(first: Array, second: Array, out: Array) -> None:
        np.exp(first[read].astype(F32.numpy) - second[read].astype(F32.numpy), out)

    def flow(undefined: Sequence[Array], values: Sequence[Array]) -> Array:
        return np.asarray((undefined[0] | undefined[1])[read] != 0)

    return Compute(kernel, [lanes(a), lanes(b)], [lanes(d)], Lanes(p, F32), flow=flow, by_block=True)


@instructions.define("RMULSCAST", pipe="V", domain="float")
def scale_and_narrow(
    target: Target, d: AnyReg, a: Reg, b: float, p: Mask, layout: Layout = "zero"
) -> Compute:
    """RMULS of f32, and then RCAST to f16 with `round=round`."""
    _require_type(d, F16)
    if a.dtype is not F32:
        raise Fault("unsupported-dtype", f"RMULSCAST takes f32, not {a.dtype}", help="use RMULS", at=a.name)
    cast, factor = kernel_for(d, a, "round", saturate=target.saturate, clamp=True), F32.scalar(b)
    written, narrow = slice(layout == "one", None, 2), np.empty(lane_count(target, a), F16.numpy)

    def kernel(source: Array, active: Array, out: Array) -> None:
        cast(source * factor, narrow)
        out.fill(0)
        np.copyto(out[written], narrow, where=active)

    def flow(undefined: Sequence[Array], values: Sequence[Array]) -> Array:
        spoiled = np.zeros(lane_count(target, d), bool)
        spoiled[written] = _where_on(undefined, values)
        return spoiled

    mask = Lanes(p, F32)
    return Compute(kernel, [lanes(a), mask], [lanes(d)], flow=flow, by_block=True, selector=mask)


def _both(undefined: Sequence[Array], values: Sequence[Array]) -> tuple[Array, ...]:
    return (_where_on(undefined, values),) * 2


def _require_words(target: Target, d: Reg) -> None:
    if d.dtype.size != 4 or d.dtype.is_float:
        message = f"{target.mnemonic} takes 32-bit integers, not {d.dtype}"
        raise Fault("unsupported-dtype", message, help="use i32 or u32", at=d.name)


@instructions.define("RMULL", pipe="V", domain="integer")
def long_product(target: Target, low: Reg, high: Reg, a: Reg, b: Reg, p: Mask) -> Compute:
    """The two halves of the 64-bit product `a * b` in the lanes that `p` has on, and 0 in the others."""
    _require_words(target, low)
    require_two(target, low, high)
    wide = np.dtype(f"{a.dtype.numpy.kind}8")

    def kernel(first: Array, second: Array, active: Array, lower: Array, upper: Array) -> None:
        product = first.astype(wide) * second.astype(wide) * active
        lower[...], upper[...] = product, product >> 32

    return Compute(kernel, [lanes(a), lanes(b), Lanes(p, a.dtype)], [lanes(low), lanes(high)], flow=_both)


@instructions.family({"RADDC": "a + b", "RSUBC": "a + ~b"}, pipe="V")
def with_carry(
    formula: str, target: Target, carry: Mask, d: Reg, a: Reg, b: Reg, p: Mask, carry_in: Mask | None = None
) -> Compute:
    """`d = {0} + carry_in` on 32 bits, and `carry` is on where that carries; both are 0 where `p` is off.

    Without `carry_in`, it is a plain sum or difference. A difference carries unless it borrows.
    """
    _require_words(target, d)
    subtracts = "~" in formula

    def kernel(*arrays: Array) -> None:
        first, second, *incoming, active, outgoing, out = arrays
        second = (~second if subtracts else second).view(np.uint32)
        carried = incoming[0] if incoming else subtracts
        total = (first.view(np.uint32).astype(np.int64) + second + carried) * active
        outgoing[...], out[...] = total >> 32, total

    masks = [Lanes(each, d.dtype) for each in (carry_in, p) if each]
    return Compute(kernel, [lanes(a), lanes(b), *masks], [Lanes(carry, d.dtype), lanes(d)], flow=_both)
