"""What routines do besides their work: their flags, and the bytes beyond their result."""

from dataclasses import replace

import numpy as np

from asmvm.plugin import BLOCK_BYTES, Tile, Work
from asmvm_isa.operands import round_up

V_TO_S = ("V", "S", 0)
S_TO_V = ("S", "V", 0)
THROUGH_SCALAR_UNIT = (V_TO_S, S_TO_V)
"""The flags around a step that the scalar unit takes in the midst of a vector routine."""
IMPLIED = -1
"""An event id that no program can name. It stands for an order that holds without any flag, because
the routine runs on another pipe than the one that its instruction is counted on."""


def through_scalar_unit(work: Work, *, ends_there: bool = True) -> Work:
    """The work of a routine that hands over from V to S and back."""
    return replace(
        work,
        barrier_before=True,
        barrier_after=ends_there,
        flags_before=[V_TO_S, ("S", "V", IMPLIED)],
        flags_after=[S_TO_V],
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
