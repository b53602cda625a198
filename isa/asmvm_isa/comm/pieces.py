"""Cuts windows of global memory into the pieces that go through a tile."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from asmvm.plugin import Fault, Region, Target, Tensor, Tile, common_shape, plans, wording
from asmvm_isa.operands import style_of

MOST_PIECES = 1 << 16


def piece_shape(tile: Tile) -> tuple[int, int]:
    rows, columns = common_shape(tile)
    if not rows * columns:
        message = f"`{tile.name}` has an empty valid region, so nothing can go through it"
        raise Fault("operand", message, help="give it at least one row and one column", at=tile.name)
    return rows, columns


def matched_windows(dst: Tensor, src: Tensor, tile_shape: tuple[int, int]) -> tuple[Region, Region]:
    """The source and the destination, in one shape."""
    shape = next((each.shape for each in (src, dst) if not each.is_address), tile_shape)
    if not (dst.is_address or dst.has_shape(*shape)):
        raise Fault(
            "operand",
            f"this part of `{src.name}` is {wording.shape(shape)}, "
            f"but that of `{dst.name}` is {wording.shape(dst.shape)}",
            help="make the shapes agree, or give one of them as an address",
            at=dst.name,
        )
    return src.shaped(*shape), dst.shaped(*shape)


def pieces_of(window: Region, source: Region, tile: Tile) -> Iterator[Region]:
    """The pieces of a window. None crosses from one matrix of the source into the next."""
    (height, width), (rows, columns) = source.shape, tile.shape
    per_matrix = source.dims[-2][0] if len(source.dims) > 1 and source.dims[-1][0] == width else 1
    _require_whole_pieces(tile, per_matrix, width)
    tops = [
        (first + top, min(rows, per_matrix - top))
        for first in range(0, height, per_matrix)
        for top in range(0, per_matrix, rows)
    ]
    if len(tops) * -(-width // columns) > MOST_PIECES:
        message = f"a copy goes in {MOST_PIECES:,} pieces at most"
        raise Fault("limit", message, help=f"make `{tile.name}` larger, or copy in a loop", at=tile.name)
    for (top, count), left in product(tops, range(0, width, columns)):
        yield part_of(window, top, left, count, min(columns, width - left))


def part_of(window: Region, top: int, left: int, rows: int, columns: int) -> Region:
    """Its rows may span several dimensions of the window, and so lie unevenly."""
    extents, strides = zip(*window.dims, strict=True)
    step = next((stride for extent, stride in reversed(window.dims) if extent > 1), window.dtype.size)
    starts = np.dot(strides, np.unravel_index(np.arange(top, top + rows) * window.shape[1] + left, extents))
    pitch = int(starts[1] - starts[0]) if rows > 1 else columns * step
    if pitch >= 0 and (np.diff(starts) == pitch).all():
        dims = (rows, pitch), (columns, step)
        return Region(window.owner, window.dtype, (rows, columns), window.offset + int(starts[0]), dims)
    picks = np.add.outer(starts, np.arange(columns) * step).ravel()
    return Region(window.owner, window.dtype, (rows, columns), window.offset, picks=picks)


def require_whole_lines(target: Target, tile: Tile, window: Region) -> None:
    """A window that fits the tile goes in one piece, for which the routine does not shrink the tile."""
    axis, line = (0, "column") if tile.layout == "col" else (1, "row")
    if style_of(target) != "ideal" and window.shape[axis] < tile.shape[axis]:
        raise Fault(
            "operand",
            f"{target.mnemonic} moves whole valid {line}s of `{tile.name}`, "
            f"which is {wording.shape(tile.shape)}, "
            f"and would pass the end of a window of {wording.shape(window.shape)}",
            help=f"first give `{tile.name}` the valid shape of the window",
            at=tile.name,
        )


def _require_whole_pieces(tile: Tile, rows: int, columns: int) -> None:
    if tile.owner.is_static and (rows % tile.rows or columns % tile.columns):
        raise Fault(
            "operand",
            f"{wording.shape((rows, columns))} does not divide into pieces of {wording.shape(tile.shape)}, "
            f"and the valid shape of `{tile.name}` is static",
            help="choose a valid shape that divides it, or make that shape dynamic",
            at=tile.name,
        )


def handover(source: str, destination: str, event: int) -> list[plans.Step]:
    return [plans.SetFlag(source, destination, event), plans.WaitFlag(source, destination, event)]
