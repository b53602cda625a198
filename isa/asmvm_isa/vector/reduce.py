"""Reducing each repeat or each block of a vector to one record, and spreading elements over blocks."""

from collections.abc import Sequence
from typing import Annotated, Literal

import numpy as np

from asmvm.plugin import (
    BLOCK_BYTES,
    Array,
    DType,
    Fault,
    InstructionSet,
    Region,
    Takes,
    Target,
    Tile,
    Work,
    misalignment,
)
from asmvm_isa.dtypes import F16, F32, I32, U32, WIDER_SUMS
from asmvm_isa.numeric import casts
from asmvm_isa.numeric.extrema import LARGEST, SMALLEST, Extremum, Reducer
from asmvm_isa.numeric.trees import Sum
from asmvm_isa.operands import Vec, nothing
from asmvm_isa.traits import VectorRoutines, VectorUnit
from asmvm_isa.vector.addressing import (
    WIDE_FIELD,
    Extent,
    consecutive,
    require_within,
    with_extent,
    within_window,
)
from asmvm_isa.vector.mask import Mask
from asmvm_isa.vector.repeats import buffered
from asmvm_isa.vector.rules import BROADCAST_RULES, REDUCTION_RULES, order_rules
from asmvm_isa.vector.totals import Best, also_keeping

instructions = InstructionSet("Vector reductions")

Records = Annotated[Tile, Takes("ub", typed=False, aligned=False)]
"""A destination, whose type and alignment depend on what a repeat writes."""
Order = Literal["value_index", "index_value", "value", "index"]


class _Groups:
    """A reduction's source as a table, with a row for each repeat, block or pair that has a result."""

    def __init__(
        self, target: Target, dst: Tile, src: Tile, extent: Extent, width: int | None = None
    ) -> None:
        self.dst, self.dtype = dst, src.dtype
        self.sweep = sweep = extent.skipping(0, 2).over(src, most_blk=WIDE_FIELD, most_rep=WIDE_FIELD)
        strides = extent.rep or ()
        self.dst_rep = require_within("rep", strides[0], WIDE_FIELD) if len(strides) == 2 else 1
        self.source = sweep.region(0)
        self.width = width or sweep.lanes
        active = sweep.active.reshape(-1, self.width)
        # A register is stored whole, with the results of the blocks that are masked off.
        stores_all = target.arch.trait(VectorUnit).uses_registers and active.any()
        self.numbers = np.flatnonzero(active.any(axis=1) | stores_all)
        self.active = active[self.numbers]

    def __len__(self) -> int:
        return len(self.numbers)

    def table(self, lanes: Array, masked_off: Array) -> Array:
        if lanes.size == self.active.size:
            return lanes.reshape(self.active.shape)
        table = np.full(self.active.shape, masked_off, lanes.dtype)
        table[self.active] = lanes
        return table

    def work(self, reduce: Reducer, masked_off: Array, result: DType, fields: int = 1) -> Work:
        """`reduce` turns each row of the table into a record of that many fields."""
        if not self:
            return nothing()
        dst, sweep = self.dst, self.sweep
        per_repeat, record = sweep.lanes // self.width, fields * result.size
        unit = per_repeat * record
        if fault := misalignment(dst.owner, dst.offset, f"this part of `{dst.name}`", min(unit, BLOCK_BYTES)):
            raise fault
        repeat, group = np.divmod(self.numbers, per_repeat)
        starts = repeat * self.dst_rep * unit + group * record
        if np.array_equal(starts, np.arange(len(self)) * record):
            records = dst.strided([(len(self), record), (fields, result.size)], dtype=result)
        else:
            records = dst.picked(starts[:, None] + np.arange(fields) * result.size, result)

        def kernel(lanes: Array, out: Array) -> None:
            reduce(self.table(lanes, masked_off), out)

        def flow(undefined: Sequence[Array], values: Sequence[Array]) -> Array:
            return np.asarray(self.table(undefined[0] != 0, np.array(False)).any(axis=1, keepdims=True))

        def repeats_in_order(region: Region) -> Array:
            return sweep.positions // sweep.lanes if region is self.source else repeat[:, None]

        return Work(
            buffered(kernel) if records.may_meet(self.source) else kernel,
            [self.source],
            [within_window(dst, records)],
            flow,
            overlap=repeats_in_order,
        )


@instructions.define("VCADD", pipe="V", rules=REDUCTION_RULES)
@with_extent
def vcadd(target: Target, dst: Records, src: Vec, *, extent: Extent) -> Work:
    """Sum the lanes of each repeat of `src` into one element of `dst`.

    Neighbours are added, then neighbouring sums, and so on. Each addition rounds to the element type,
    except on `cpu`, which adds in f32 and rounds once. 16-bit integers sum into 32 bits.

    `count` is of `src`, and all of it by default. In `rep=[dst, src]`, the stride of `dst` is in
    records, which is what one repeat writes, and is 1 by default; `dst` is aligned to a record, and has
    no use for a block stride. With no lane on, nothing is written.
    """
    result = WIDER_SUMS.get(src.dtype, src.dtype)
    _require_type(target, dst, src, result)
    return _summing(target, _Groups(target, dst, src, extent), result)


@instructions.family({"VCMAX": LARGEST, "VCMIN": SMALLEST}, pipe="V", rules=[*REDUCTION_RULES, order_rules])
@with_extent
def repeat_extremum(
    extremum: Extremum,
    target: Target,
    dst: Records,
    src: Vec,
    order: Order = "value_index",
    *,
    best: Best | None = None,
    extent: Extent,
) -> Work:
    """Write a record of the {0.noun} lane of each repeat of `src`. A NaN wins, and -0 is less than +0.

    `order` says what a record holds. The index is that of the first such lane, counted from the start
    of its repeat: the bits of an unsigned integer as wide as the value, or a u32 if it stands alone, in
    which case `dst` may also be u32 or i32. The extent, strides and alignment are as for VCADD.

    `best`, in `spr`, receives the value and the index of the {0.noun} lane of all repeats.
    """
    _require_type(target, dst, src, src.dtype, *((U32, I32) if order == "index" else ()))
    groups = _Groups(target, dst, src, extent)
    work = _extrema_of_repeats(extremum, target, groups, order)
    return also_keeping(work, extremum, target, groups.sweep, best)


def _extrema_of_repeats(extremum: Extremum, target: Target, groups: _Groups, order: Order) -> Work:
    dtype = groups.dtype
    find_value, loser = extremum.kernel(dtype, 1, target.saturate), extremum.loser(dtype)
    if order == "value":
        return groups.work(find_value, loser, dtype)

    def find_index(table: Array, out: Array) -> None:
        # Every repeat but a partial last one has the same mask, and that one starts at lane 0.
        lanes = np.flatnonzero(groups.active[0])
        out[:, 0] = lanes[extremum.first_winners(table[:, lanes])]

    if order == "index":
        return groups.work(find_index, loser, U32)
    value, index = (0, 1) if order == "value_index" else (1, 0)

    def find_both(table: Array, out: Array) -> None:
        records = np.empty_like(out)
        find_value(table, records[:, value, None])
        find_index(table, records.view(dtype.bits)[:, index, None])
        out[...] = records

    return groups.work(find_both, loser, dtype, fields=2)


@instructions.define("VCGADD", pipe="V", rules=REDUCTION_RULES)
@with_extent
def vcgadd(target: Target, dst: Records, src: Vec, *, extent: Extent) -> Work:
    """Sum each 32-byte block of `src` into one element of `dst`, in the order of VCADD.

    The 8 results of a repeat are the record in which `dst` is strided and aligned. A block whose lanes
    are all off, or past `count`, gives 0 on a chip with vector registers; the others skip its result.
    """
    _require_type(target, dst, src, src.dtype)
    return _summing(target, _Groups(target, dst, src, extent, _per_block(src)), src.dtype)


@instructions.define("VCPADD", pipe="V", rules=REDUCTION_RULES)
@with_extent
def vcpadd(target: Target, dst: Records, src: Vec, *, extent: Extent) -> Work:
    """Sum each two neighbours of `src` into one element of `dst`.

    The 128 bytes that a repeat gives are the record in which `dst` is strided. A pair whose lanes are
    both off is treated as VCGADD treats a block.
    """
    _require_type(target, dst, src, src.dtype)
    return _summing(target, _Groups(target, dst, src, extent, 2), src.dtype)


@instructions.family({"VCGMAX": LARGEST, "VCGMIN": SMALLEST}, pipe="V", rules=REDUCTION_RULES)
@with_extent
def block_extremum(extremum: Extremum, target: Target, dst: Records, src: Vec, *, extent: Extent) -> Work:
    """Put the {.noun} lane of each 32-byte block of `src` in one element of `dst`. A NaN wins.

    `dst` is laid out as for VCGADD. Where that gives 0 for a block with no lane on, this gives the
    infinity that loses to every number; for f16 on 3002, the finite number nearest to it.
    """
    dtype = src.dtype
    _require_type(target, dst, src, dtype)
    groups = _Groups(target, dst, src, extent, _per_block(src))
    find, loser = extremum.kernel(dtype, 1, target.saturate), extremum.loser(dtype)
    if dtype is not F16 or not target.arch.trait(VectorRoutines).finite_f16_extrema:
        return groups.work(find, loser, dtype)
    empty, finite = ~groups.active.any(axis=1), np.nan_to_num(loser)

    def find_and_fill(table: Array, out: Array) -> None:
        find(table, out)
        out[empty] = finite

    return groups.work(find_and_fill, loser, dtype)


@instructions.define("VBRCB", pipe="V", rules=BROADCAST_RULES)
@with_extent
def vbrcb(target: Target, dst: Vec, src: Vec, *, extent: Extent) -> Work:
    """Fill each 32-byte block of `dst` with the next element of `src`, so that a repeat takes 8 of them.

    The extent and the strides are those of `dst`; `src` is read with no gap. A chip fills whole repeats,
    whatever mask it keeps.
    """
    if dst.is_address and not src.is_address and (extent.count_, extent.mask, extent.repeat) == (None,) * 3:
        extent = extent._replace(count_=src.capacity_bytes // src.dtype.size * _per_block(src))
    sweep = extent._replace(kept=Mask()).skipping(1, 2).over(dst, most_blk=WIDE_FIELD, most_rep=WIDE_FIELD)
    if not len(sweep.positions):
        return nothing()
    if sweep.count % sweep.lanes and not target.arch.trait(VectorUnit).rounds_once:
        raise Fault(
            "operand",
            f"VBRCB on {target.arch.name} fills whole repeats of {sweep.lanes} elements of {dst.dtype}, "
            f"but this covers {sweep.count:,} of `{dst.name}`",
            help=f"cover {sweep.repeats * sweep.lanes:,}, with 8 elements of `{src.name}` for each repeat",
            at=dst.name,
        )
    blocks, taken = np.unique(sweep.positions // _per_block(dst), return_inverse=True)
    elements = consecutive(src, int(blocks[-1]) + 1)
    return Work(
        lambda values, out: np.take(values, taken, out=out),
        [elements.where(np.isin(np.arange(elements.size), blocks))],
        [sweep.destination()],
        lambda undefined, _: undefined[0][taken],
        borrows="ub" if target.arch.trait(VectorRoutines).broadcasts_in_reserve else None,
        overlap="never",
    )


def _per_block(tile: Tile) -> int:
    return BLOCK_BYTES // tile.dtype.size


def _summing(target: Target, groups: _Groups, result: DType) -> Work:
    if not groups:
        return nothing()
    is_ideal = target.arch.trait(VectorUnit).rounds_once
    rounds_once = is_ideal and result.is_float and result is not F32
    total = Sum(F32 if rounds_once else result, target.saturate, len(groups), groups.width)
    add = total.kernel(total.adjacent_tree(total.terms, groups.width), (len(groups), 1))
    zero = groups.dtype.scalar(0)
    if not rounds_once:
        return groups.work(add, zero, result)
    narrow = casts.converter(F32, result, saturate=target.saturate)
    sums = np.empty((len(groups), 1), F32.numpy)

    def add_and_narrow(table: Array, out: Array) -> None:
        add(table, sums)
        narrow(sums, out)

    return groups.work(add_and_narrow, zero, result)


def _require_type(target: Target, dst: Tile, src: Tile, *allowed: DType) -> None:
    if dst.dtype not in allowed:
        raise Fault(
            "operand",
            f"{target.mnemonic} of {src.dtype} gives {allowed[0]}, but `{dst.name}` is {dst.dtype}",
            help=f"declare `{dst.name}` as {' or '.join(map(str, dict.fromkeys(allowed)))}",
            at=dst.name,
            certain=True,
        )
