"""Moves and counts across lanes that depend on the data."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from asmvm.plugin import Array, Compute, Fault, InstructionSet, Lanes, Target
from asmvm_isa.dtypes import U8, U16
from asmvm_isa.register.operands import AnyReg, Mask, Reg, lane_count, lanes, require_integers

instructions = InstructionSet("Register permutations and histograms")


@instructions.define("RPERMUTE", pipe="V")
def permute(target: Target, d: Reg, s: Reg, indices: AnyReg) -> Compute:
    """`d[i] = s[indices[i]]`. The indices are integers as wide as the lanes, and wrap at their number."""
    require_integers(target, indices, d.dtype.size)
    last = lane_count(target, d) - 1

    def kernel(source: Array, numbers: Array, out: Array) -> None:
        out[...] = source[numbers.astype(np.intp) & last]

    def flow(undefined: Sequence[Array], values: Sequence[Array]) -> Array:
        return np.asarray((undefined[0][values[1].astype(np.intp) & last] != 0) | (undefined[1] != 0))

    return Compute(kernel, [lanes(s), lanes(indices)], [lanes(d)], flow=flow)


def _squeeze(source: Array, active: Array, out: Array) -> None:
    chosen = source[active]
    out.fill(0)
    out[: chosen.size] = chosen


def _follow_squeeze(undefined: Sequence[Array], values: Sequence[Array]) -> Array:
    """What comes after an undefined bit of the mask has no certain place."""
    spoiled = np.empty(values[1].shape, bool)
    _squeeze(undefined[0] != 0, values[1], spoiled)
    if undefined[1].any():
        spoiled[np.count_nonzero(values[1][: np.argmax(undefined[1] != 0)]) :] = True
    return spoiled


@instructions.define("RSQUEEZE", pipe="V")
def squeeze(target: Target, d: Reg, s: Reg, p: Mask) -> Compute:
    """Move the lanes that `p` has on to the start of `d`, and clear the rest. RMASK_COUNT tells how many."""
    mask = Lanes(p, d.dtype)
    return Compute(_squeeze, [lanes(s), mask], [lanes(d)], flow=_follow_squeeze, selector=mask)


def _before(marks: Array) -> Array:
    return np.asarray(np.cumsum(marks) - marks)


@instructions.define("RUNSQUEEZE", pipe="V", domain="integer")
def unsqueeze(target: Target, d: Reg, p: Mask) -> Compute:
    """Set each lane to the number of earlier lanes that `p` has on: the indices that undo RSQUEEZE."""
    return Compute(
        lambda active, out: np.copyto(out, _before(active), casting="unsafe"),
        [Lanes(p, d.dtype)],
        [lanes(d)],
        flow=lambda undefined, values: _before(undefined[0] != 0) > 0,
    )


@instructions.define("RHISTOGRAM", pipe="V")
def histogram(
    target: Target,
    d: AnyReg,
    s: Reg,
    p: Mask,
    half: Literal["low", "high"] = "low",
    kind: Literal["frequency", "cumulative"] = "frequency",
) -> Compute:
    """Add to lane `n` of `d`, which is u16, how many lanes of `s` that `p` has on equal `n`.

    The `high` half counts `n + 128`. A `cumulative` count takes in all smaller values too. Counts wrap.
    """
    if (d.dtype, s.dtype) != (U16, U8):
        message = f"RHISTOGRAM counts u8 into u16, not {s.dtype} into {d.dtype}"
        raise Fault("operand", message, help="declare the registers with those types", at=d.name)
    bins = np.arange(lane_count(target, d)) + (half == "high") * lane_count(target, d)

    def kernel(counts: Array, source: Array, active: Array, out: Array) -> None:
        found = np.bincount(source[active], minlength=2 * bins.size)
        out[...] = counts + (found.cumsum() if kind == "cumulative" else found)[bins]

    def flow(undefined: Sequence[Array], values: Sequence[Array]) -> Array:
        return np.asarray((undefined[0] != 0) | (undefined[1][values[2]].any() or undefined[2].any()))

    return Compute(kernel, [lanes(d), lanes(s), Lanes(p, U8)], [lanes(d)], flow=flow)
