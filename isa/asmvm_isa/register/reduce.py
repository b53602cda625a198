"""Reductions across the lanes of a register."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from asmvm.plugin import (
    BLOCK_BYTES,
    Array,
    Compute,
    Fault,
    InstructionSet,
    Lanes,
    Target,
    Within,
    measures,
    when,
)
from asmvm_isa.conditions import set_to
from asmvm_isa.dtypes import WIDER_SUMS
from asmvm_isa.libraries import register_units
from asmvm_isa.numeric import extrema
from asmvm_isa.numeric.trees import Sum
from asmvm_isa.register.operands import AnyReg, Mask, Reg, lane_count, lanes

instructions = InstructionSet("Register reductions")

Reduction = Literal["sum", "max", "min"]
_EXTREMA = {"max": extrema.LARGEST, "min": extrema.SMALLEST}
_NO_SUM_OF_BYTES = when(
    set_to("op", "sum"),
    Within(
        measures.element_size("s"), least=2, code="unsupported-dtype", help="widen `{s}` with RCAST first"
    ),
)


def _require_result_type(d: AnyReg, s: Reg, op: Reduction) -> None:
    wanted = WIDER_SUMS.get(s.dtype, s.dtype) if op == "sum" else s.dtype
    if d.dtype is not wanted:
        raise Fault(
            "operand",
            f"the {op} of {s.dtype} lanes is {wanted}, but `{d.name}` is {d.dtype}",
            help=f"reduce into a register that is declared `.vreg {wanted}`",
            at=d.name,
        )


def _reduce(target: Target, d: AnyReg, s: Reg, p: Mask, op: Reduction, groups: int) -> Compute:
    _require_result_type(d, s, op)
    width = lane_count(target, s) // groups
    result = np.zeros(lane_count(target, d), d.dtype.numpy)
    totals, index = result[:groups, None], result.view(d.dtype.bits)[1:2]
    terms = np.empty((groups, width), s.dtype.numpy)
    flat_terms, extremum = terms.reshape(-1), _EXTREMA.get(op)
    indexed = extremum if groups == 1 else None
    if extremum:
        neutral, combine = extremum.loser(s.dtype), extremum.kernel(s.dtype, -1, target.saturate)
    else:
        tree = Sum(d.dtype, target.saturate, groups, width)
        neutral, combine = s.dtype.scalar(0), tree.kernel(tree.adjacent_tree(tree.terms, width), totals.shape)

    def kernel(source: Array, active: Array, out: Array) -> None:
        flat_terms[...] = neutral
        np.copyto(flat_terms, source, where=active)
        combine(terms, totals)
        if indexed:
            index[...] = indexed.first_winners(terms)
        out[...] = result

    def flow(undefined: Sequence[Array], values: Sequence[Array]) -> Array:
        unsure = ((undefined[0] != 0) & values[1]) | (undefined[1] != 0)
        spoiled = np.zeros(result.shape, bool)
        spoiled[: 2 if indexed else groups] = unsure.reshape(groups, width).any(-1)
        return spoiled

    mask = Lanes(p, s.dtype)
    return Compute(kernel, [lanes(s), mask], [lanes(d)], flow=flow, selector=mask)


@instructions.define("RREDUCE", pipe="V", rules=[register_units(*_NO_SUM_OF_BYTES)])
def whole(target: Target, d: AnyReg, s: Reg, p: Mask, op: Reduction) -> Compute:
    """Put the `sum`, `max` or `min` of the lanes that `p` has on in lane 0, and clear the rest.

    A sum adds neighbours, then neighbouring sums, and so on, with 0 for a lane that is off; 16-bit
    integers sum into 32 bits. For `max` and `min`, a lane that is off counts as the value that
    beats no other, a NaN wins, and lane 1 gets the first winner's index as raw bits.
    """
    return _reduce(target, d, s, p, op, groups=1)


@instructions.define("RREDUCE_BLOCK", pipe="V")
def by_block(target: Target, d: AnyReg, s: Reg, p: Mask, op: Reduction) -> Compute:
    """Reduce each 32-byte block as RREDUCE does, into the first lanes of `d`, with no index."""
    return _reduce(target, d, s, p, op, groups=target.arch.vector_bytes // BLOCK_BYTES)


@instructions.define("RREDUCE_PAIR", pipe="V", domain="float")
def by_pair(target: Target, d: Reg, s: Reg, p: Mask) -> Compute:
    """Add neighbours into the first half of `d`, with 0 for a lane that is off, and clear the rest."""
    return _reduce(target, d, s, p, "sum", groups=lane_count(target, s) // 2)
