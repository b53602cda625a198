"""What the vendor's routines do besides their work: scratch, flags, and the bytes beyond their result."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from asmvm.plugin import BLOCK_BYTES, Fault, Region, Target, Tile, Work
from asmvm_isa.dtypes import U8
from asmvm_isa.operands import round_up

V_TO_S = ("V", "S", 0)
S_TO_V = ("S", "V", 0)
THROUGH_SCALAR_UNIT = (V_TO_S, S_TO_V)
"""The flags around a step that the scalar unit takes in the midst of a vector routine."""
IMPLIED = -1
"""An event id that no program can name. It stands for an order that holds without any flag, because
the routine runs on another pipe than the one that its instruction is counted on."""
AFTER_SCALAR_STORES = ("S", "V", IMPLIED)
S_KNOWS_THE_END = ("V", "S", IMPLIED)


def through_scalar_unit(work: Work) -> Work:
    """The work of a routine that hands over from V to S and back."""
    work = replace(work, barrier_before=True, flags_before=[V_TO_S, AFTER_SCALAR_STORES])
    return replace(finished_on_scalar_unit(work), flags_after=[S_KNOWS_THE_END, S_TO_V])


def finished_on_scalar_unit(work: Work, stores: Sequence[Region] | None = None) -> Work:
    """The work of a routine that ends with S storing its outputs, or these parts, and a flag back to V."""
    # The work is booked to V, so S must await it to have done it.
    return replace(
        work,
        barrier_after=True,
        flags_after=THROUGH_SCALAR_UNIT,
        scalar_stores=work.outputs if stores is None else stores,
    )


def in_whole_blocks(tile: Tile, columns: int, block_bytes: int = BLOCK_BYTES) -> int:
    """So many columns, rounded up to the end of a block but not beyond the tile."""
    return min(round_up(columns, block_bytes // tile.dtype.size), tile.capacity[1])


def spoiling(work: Work, tile: Tile, rows: range, columns: range) -> Work:
    """The work of a routine that also leaves this part of its destination undefined."""
    if not (rows and columns):
        return work
    part = tile.window(rows.start, columns.start, len(rows), len(columns))
    # Scratch may not overlap a source, but these bytes are written only once it has been read.
    sources = [each.element_offsets() for each in work.inputs if each.may_meet(part)]
    spoiled = part.where(~np.isin(part.element_offsets(), np.concatenate(sources))) if sources else part
    return replace(work, scratch=[*work.scratch, spoiled]) if spoiled.size else work


def lanes_of(target: Target, tile: Tile) -> int:
    return target.arch.vector_bytes // tile.dtype.size


def copied_columns(columns: int, *tiles: Tile) -> int:
    """How many columns a copy of whole blocks covers."""
    rounded = round_up(columns, BLOCK_BYTES // tiles[0].dtype.size)
    return max(columns, min(rounded, *(tile.capacity[1] for tile in tiles)))


def has_full_width(tile: Tile) -> bool:
    """Whether all its columns are valid at compile time, for which some routines have a shorter path."""
    is_constant = tile.owner.fixed_valid_shape is not None and not (tile.is_window or tile.is_address)
    return is_constant and tile.columns == tile.capacity[1]


def flat_scratch(target: Target, tmp: Tile, size: int) -> Region:
    """The first `size` bytes of a scratch tile of any shape."""
    count = -(-size // tmp.dtype.size)
    if size > tmp.capacity_bytes:
        raise _too_small(target, tmp, f"{size:,} bytes", f"{tmp.capacity_bytes:,}", f"[{count}]")
    return tmp.flat(count)


def overrunning_scratch(target: Target, tmp: Tile, size: int) -> tuple[list[Region], list[Fault]]:
    """For a routine that writes more than the vendor asks for, which is harmless if nothing follows."""
    if size <= tmp.capacity_bytes or tmp.offset + size > tmp.owner.space.size:
        return [flat_scratch(target, tmp, size)], []
    warning = Fault(
        "out-of-bounds",
        f"{target.mnemonic} on {target.arch.name} writes {size:,} bytes of scratch, "
        f"which is {size - tmp.capacity_bytes:,} past the end of `{tmp.name}`",
        help=f"give `{tmp.name}` at least {size // tmp.dtype.size} elements",
        at=tmp.name,
        severity="warning",
    )
    return [Region(tmp.owner, U8, (size,), tmp.offset, ((size, 1),))], [warning]


def row_scratch(target: Target, tmp: Tile, rows: int, row_bytes: int) -> Region:
    """The start of each of a scratch tile's first rows."""
    columns = -(-row_bytes // tmp.dtype.size)
    height, width = (tmp.rows, tmp.columns) if tmp.is_window else tmp.capacity
    if rows > height or columns > width:
        needed = f"[{rows}, {columns}]"
        raise _too_small(target, tmp, needed, f"[{height}, {width}]", needed)
    return tmp.window(0, 0, rows, columns)


def _too_small(target: Target, tmp: Tile, needed: str, present: str, shape: str) -> Fault:
    return Fault(
        "operand",
        f"{target.mnemonic} on {target.arch.name} writes {needed} of scratch, "
        f"but `{tmp.name}` has only {present}",
        help=f"declare it at least as large as `.tile {tmp.name} ub {tmp.dtype}{shape}`",
        at=tmp.name,
    )
