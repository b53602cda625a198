"""Reducing all the repeats of a vector to one result."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Annotated, Literal

import numpy as np

from asmvm.plugin import BLOCK_BYTES, Array, DType, InstructionSet, Takes, Target, Tile, Work
from asmvm_isa.conditions import left_out
from asmvm_isa.libraries import register_units
from asmvm_isa.numeric.extrema import LARGEST, SMALLEST, Extremum
from asmvm_isa.numeric.trees import Sum
from asmvm_isa.operands import Vec, nothing, round_up
from asmvm_isa.traits import VectorUnit
from asmvm_isa.vector.addressing import WIDE_FIELD, Extent, Sweep, consecutive, with_extent
from asmvm_isa.vector.rules import extent_rules

instructions = InstructionSet("Reductions of a whole vector")

Total = Annotated[Tile, Takes("ub spr", aligned=False)]
Best = Annotated[Tile, Takes("spr", aligned=False, written=True)]
"""The register that keeps an extremum and its index."""
Scratch = Annotated[Tile, Takes("ub", written=True)]

_MOST_ADDED_AS_VECTORS = 4
"""Up to this many counted repeats, a unit with registers adds them to each other first."""


def _sweep(src: Tile, extent: Extent) -> Sweep:
    return extent.over(src, most_rep=WIDE_FIELD, most_repeats=WIDE_FIELD)


def _working_in(work: Work, tmp: Tile | None, elements: int) -> Work:
    """The routines bear any overlap of `tmp` with the result or with the start of the source."""
    if tmp is None or not elements:
        return work
    (source,), used = work.inputs, consecutive(tmp, elements)
    offsets = used.element_offsets()
    spoiled = used.where(~np.isin(offsets, work.outputs[0].element_offsets()))
    if tmp.offset != source.span[0]:
        return replace(work, scratch=[spoiled])
    # What is both read and spoiled must be one region, so the source is taken in two parts.
    is_spoiled = np.isin(source.element_offsets(), spoiled.element_offsets())
    shared, kernel = source.where(is_spoiled), work.kernel
    assert kernel

    def rejoined(first: Array, rest: Array, *outs: Array) -> None:
        lanes = np.empty(len(is_spoiled), first.dtype)
        lanes[is_spoiled], lanes[~is_spoiled] = first, rest
        kernel(lanes, *outs)

    beyond = spoiled.where(~np.isin(spoiled.element_offsets(), source.element_offsets()))
    return replace(
        work, kernel=rejoined, inputs=[shared, source.where(~is_spoiled)], scratch=[shared, beyond]
    )


@instructions.define("VREDSUM", pipe="V", rules=extent_rules("src"))
@with_extent
def total(target: Target, dst: Total, src: Vec, tmp: Scratch | None = None, *, extent: Extent) -> Work:
    """Sum all of `src` into the first element of `dst`. `repeat` may pass 255, and the strides are of `src`.

    Each repeat is summed as by VCADD. With no `tmp`, those sums are added in turn, as 2201 does into its
    register in `spr`. Otherwise they go to `tmp`, an element each, and are summed in the same way again.
    A chip with vector registers adds up to four counted repeats lane by lane first, and needs no `tmp`.
    """
    sweep = _sweep(src, extent)
    if not len(sweep.positions):
        return nothing()
    repeats, lanes = sweep.repeats, sweep.lanes
    uses_registers = target.arch.trait(VectorUnit).uses_registers
    as_vectors = uses_registers and sweep.mask is None and repeats <= _MOST_ADDED_AS_VECTORS
    sums = Sum(src.dtype, target.saturate, 1, repeats * lanes, lanes)
    if as_vectors:
        # Of three vectors, the third joins the sum of the others.
        result = sums.adjacent_tree(sums.pairwise(sums.vectors, odd_onto=0), lanes)
    else:
        result = sums.adjacent_tree(sums.terms, lanes)
    add = sums.kernel(result, result.shape)
    combine = (
        _in_turn(target, src.dtype, len(result)) if tmp is None else _by_trees(target, src.dtype, len(result))
    )

    def kernel(values: Array, out: Array) -> None:
        terms, partial = np.zeros(repeats * lanes, values.dtype), np.empty_like(result)
        terms[sweep.positions] = values
        add(terms, partial)
        combine(partial, out)

    work = Work(kernel, [sweep.region(0)], [consecutive(dst, 1)], overlap="any")
    return _working_in(work, tmp, 0 if uses_registers and len(result) == 1 else repeats)


def _in_turn(target: Target, dtype: DType, count: int) -> Callable[[Array, Array], None]:
    sums = Sum(dtype, target.saturate, 1, count)
    return sums.kernel(sums.add_onto(*sums.vectors), (1,))


def _by_trees(target: Target, dtype: DType, count: int) -> Callable[[Array, Array], None]:
    # Trees of whole repeats, and of their sums, make one tree over a power of two.
    width = 1 << (count - 1).bit_length()
    sums = Sum(dtype, target.saturate, 1, count, width)
    return sums.kernel(sums.adjacent_tree(sums.terms, width), (1,))


def _finding(extremum: Extremum, target: Target, sweep: Sweep) -> Callable[[Array, Array], None]:
    """Writes the extremum, and its index if there is room: how many elements from the start it lies."""
    dtype = sweep.tiles[0].dtype
    find_value, indices = extremum.kernel(dtype, 0, target.saturate), sweep.offsets(0) // dtype.size

    def find(values: Array, out: Array) -> None:
        index = indices[extremum.first_winners(values)]
        find_value(values, out[:1])
        out.view(dtype.bits)[1:] = index.astype(dtype.bits)

    return find


def also_keeping(work: Work, extremum: Extremum, target: Target, sweep: Sweep, best: Tile | None) -> Work:
    """The work, which has one input and one output, made to put the extremum and its index in `best` too."""
    if best is None or work.is_empty:
        return work
    find, kernel = _finding(extremum, target, sweep), work.kernel
    assert kernel

    def both(values: Array, out: Array, record: Array) -> None:
        find(values, record)
        kernel(values, out)

    def flow(undefined: Sequence[Array], values: Sequence[Array]) -> tuple[Array, Array]:
        return np.asarray(work.flow(undefined, values)), np.asarray(undefined[0].any())

    return replace(work, kernel=both, outputs=[*work.outputs, consecutive(best, 2)], flow=flow)


def _records_needed(sweep: Sweep, *, with_index: bool) -> int:
    """How many elements of `tmp` a unit that works in memory uses."""
    is_split = sweep.mask is None and sweep.repeats > 1 and sweep.count % sweep.lanes > 0
    repeats = sweep.repeats - is_split
    if not with_index:
        return 2 * repeats
    if repeats == 1:
        return 2 * is_split
    # Each step keeps its records, from the start of a block, so that the index can be traced back.
    end, records = 0, 2 * repeats
    while True:
        end = round_up(end, BLOCK_BYTES // sweep.tiles[0].dtype.size) + records
        if records == 2:
            return end
        records = 2 * -(-records // sweep.lanes)


@instructions.family(
    {"VREDMAX": LARGEST, "VREDMIN": SMALLEST},
    pipe="V",
    rules=[*extent_rules("src"), register_units(left_out("best"))],
)
@with_extent
def overall_extremum(
    extremum: Extremum,
    target: Target,
    dst: Total,
    src: Vec,
    tmp: Scratch,
    order: Literal["value", "value_index"] = "value",
    *,
    best: Best | None = None,
    extent: Extent,
) -> Work:
    """Put the {0.noun} lane of all of `src` in the first element of `dst`. The extent is as for VREDSUM.

    With `value_index`, the next element gets the bits of the first such lane's distance from the start
    of `src`, in elements. `best`, in `spr`, receives both too.

    A chip with no vector registers works in `tmp`: in two elements for each repeat, and for the index
    also in those of each further step, from the start of a block.
    """
    sweep, with_index = _sweep(src, extent), order == "value_index"
    if not len(sweep.positions):
        return nothing()
    work = Work(
        _finding(extremum, target, sweep),
        [sweep.region(0)],
        [consecutive(dst, 1 + with_index)],
        overlap="any",
    )
    work = also_keeping(work, extremum, target, sweep, best)
    if target.arch.trait(VectorUnit).uses_registers:
        return work
    return _working_in(work, tmp, _records_needed(sweep, with_index=with_index))
