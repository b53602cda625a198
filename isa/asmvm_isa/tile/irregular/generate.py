"""Tiles whose values follow from their positions."""

from functools import partial

import numpy as np

from asmvm.plugin import (
    Array,
    Fault,
    InstructionSet,
    OneOf,
    Region,
    Rules,
    Target,
    Tile,
    Work,
    common_shape,
    measures,
    when,
)
from asmvm_isa.conditions import laid_out, of_type
from asmvm_isa.libraries import memory_routines, tile_routines
from asmvm_isa.numeric.philox import philox
from asmvm_isa.operands import AnyVec, Vec, assign, style_of, works_in_memory
from asmvm_isa.steps import REPEAT_BYTES
from asmvm_isa.tile.routines import flat_scratch

instructions = InstructionSet("Tile generation")

_SEQUENCE_SCRATCH_BYTES = {2: 1792, 4: 768}
_SEQUENCE: Rules = [
    OneOf(measures.value("descending"), (0, 1)),
    tile_routines(OneOf(measures.rows("dst"), (1,))),
]
_VECTOR_SEQUENCE = memory_routines(
    of_type("tmp", "f32"),
    of_type("dst", "i16 u16 i32 u32", why="the routine writes integers, whatever the type"),
    *when(
        OneOf(measures.value("descending"), (1,)),
        OneOf(
            measures.value("start"),
            (0,),
            why="the routine counts up and then negates, which gives `-start - k`",
            help="leave `{tmp}` out, or count down from 0 and add the start with TADDS",
        ),
        of_type(
            "dst",
            "i16 i32",
            why="the routine negates with TMULS, which does not compile for an unsigned type",
            help="leave `{tmp}` out, or give `{dst}` a signed type",
        ),
    ),
)


@instructions.define("TCI", pipe="S", rules=_SEQUENCE)
def tci(target: Target, dst: Vec, start: float, *, descending: int = 0) -> Work:
    """Write `start`, `start + 1`, ... to the valid columns of the first row, or count down.

    This form is a loop of scalar stores, so another pipe needs a flag from S to see them.
    """
    row = dst.shaped(1, common_shape(dst)[1])
    steps = np.arange(row.size) * (-1 if descending else 1)
    first = dst.dtype.scalar(start)
    return _constant(
        row, first + steps.astype(first.dtype) if first.dtype.kind in "iu" else float(first) + steps
    )


@instructions.define("TCI", pipe="V", rules=[*_SEQUENCE, _VECTOR_SEQUENCE])
def tci_vector(target: Target, dst: Vec, start: float, tmp: AnyVec, *, descending: int = 0) -> Work:
    """With `tmp` it runs on V. On 2201 it works in 768 bytes of `tmp`, or 1,792 for a 16-bit type."""
    work = tci(target, dst, start, descending=descending)
    if works_in_memory(target):
        work.scratch = [flat_scratch(target, tmp, _SEQUENCE_SCRATCH_BYTES[dst.dtype.size])]
        work.written_early, work.is_scratch_early, work.barrier_after = work.scratch, True, not descending
    return work


@instructions.define(
    "TTRI", pipe="V", rules=[OneOf(measures.value("upper"), (0, 1)), tile_routines(laid_out("dst", "row"))]
)
def ttri(target: Target, dst: Vec, diagonal: int, *, upper: int = 0) -> Work:
    """Write 1 where `column <= row + diagonal`, or with `upper=1` where it is `>=`, and 0 elsewhere.

    3510 stops a row at the diagonal or at the end of a register, not at the last valid column, and so may
    write past the valid region.
    """
    rows, columns = common_shape(dst)
    distance = np.arange(columns) - np.arange(rows)[:, None]
    work = _constant(dst, distance >= diagonal if upper else distance <= diagonal)
    work.barrier_after = works_in_memory(target)
    if style_of(target) == "register" and dst.dtype.size < np.int64().itemsize and dst.size:
        work.scratch = _overrun(dst, np.arange(rows) + diagonal + (not upper))
    return work


@instructions.define(
    "TRANDOM",
    pipe="V",
    rules=[OneOf(measures.value("rounds"), (7, 10)), of_type("dst", "i32 u32"), laid_out("dst", "row")],
)
def trandom(
    target: Target, dst: Vec, *, key: tuple[int, ...], counter: tuple[int, ...], rounds: int = 10
) -> Work:
    """Fill the valid region with Philox 4x32 of a `key` of two words and a `counter` of four, lowest first.

    Each value of the counter gives four neighbours in a row. From one row to the next it goes up by 64 for
    each 256 columns before the last such run, and by the columns of the last 64 or fewer. So where a row
    is longer than 64, the next one may repeat some of its numbers.
    """
    for name, given, length in (("key", key, 2), ("counter", counter, 4)):
        if len(given) != length:
            message = f"`{name}` has {len(given)} words of 32 bits, but TRANDOM takes {length}"
            raise Fault("operand", message, help=f"give a list of {length}", at=name)
    (rows, columns), lanes = common_shape(dst), REPEAT_BYTES // dst.dtype.size
    step = (columns - 1) // (len(counter) * lanes) * lanes + (columns - 1) % lanes + 1
    offsets = np.arange(rows)[:, None] * step + np.arange(-(-columns // len(counter)))
    words = philox(key, counter, offsets, rounds).reshape(rows, offsets.shape[1] * len(counter))
    return _constant(dst, words[:, :columns])


def _overrun(dst: Tile, lengths: Array) -> list[Region]:
    """What lies outside `dst` of so many elements from the start of each row, within its last register."""
    size = dst.dtype.size
    columns = np.arange(dst.columns + -dst.columns % (REPEAT_BYTES // size))
    offsets = (np.arange(dst.rows)[:, None] * dst.owner.capacity[1] + columns) * size
    outside = np.setdiff1d(offsets[columns < lengths[:, None]], offsets[:, : dst.columns])
    return [Region(dst.owner, dst.dtype, outside.shape, dst.offset, picks=outside)] if outside.size else []


def _constant(dst: Tile, values: Array) -> Work:
    return Work(partial(assign, values.astype(dst.dtype.numpy)), [], [dst])
