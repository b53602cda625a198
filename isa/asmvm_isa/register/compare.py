"""Comparing registers, and choosing between them."""

from collections.abc import Sequence

import numpy as np

from asmvm.plugin import Array, Compute, InstructionSet, Lanes, Target
from asmvm_isa.numeric.arithmetic import COMPARISONS, Comparison, with_constant
from asmvm_isa.register.operands import Mask, Reg, lanes

instructions = InstructionSet("Register compares and selects")


@instructions.define("RCMP", pipe="V")
def compare(target: Target, q: Mask, a: Reg, b: Reg, p: Mask, mode: Comparison) -> Compute:
    """Turn on the lanes of `q` in which `p` is on and `a` is `eq`, `ne`, `lt`, `le`, `gt` or `ge` to `b`.

    `q` is written for the lanes of `a`, whatever its own type. Only `ne` holds for a NaN.
    """
    return Compute(COMPARISONS[mode], [lanes(a), lanes(b)], [Lanes(q, a.dtype)], Lanes(p, a.dtype))


@instructions.define("RCMP", pipe="V")
def compare_with_scalar(target: Target, q: Mask, a: Reg, b: float, p: Mask, mode: Comparison) -> Compute:
    """The same for a number `b`, which is first converted to the type of `a`."""
    kernel = with_constant(COMPARISONS[mode], 1, a.dtype.scalar(b))
    return Compute(kernel, [lanes(a)], [Lanes(q, a.dtype)], Lanes(p, a.dtype))


def choose(a: Array, b: Array, chosen: Array, out: Array) -> None:
    out[...] = np.where(chosen, a, b)


def follow_choice(undefined: Sequence[Array], values: Sequence[Array]) -> Array:
    in_a, in_b, in_mask = undefined
    return np.asarray((np.where(values[2], in_a, in_b) != 0) | (in_mask != 0))


@instructions.define("RSEL", pipe="V")
def select(target: Target, d: Reg, a: Reg, b: Reg, q: Mask) -> Compute:
    """Take `a` in the lanes that `q` has on, and `b` in the others."""
    return Compute(
        choose, [lanes(a), lanes(b), Lanes(q, d.dtype)], [lanes(d)], flow=follow_choice, by_block=True
    )
