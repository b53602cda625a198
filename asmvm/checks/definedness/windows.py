"""Names the rows and columns in which some elements lie, as a program would write them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from asmvm.diagnostics import wording
from asmvm.model.dtypes import Array
from asmvm.model.symbols import Buffer, DeclaredTile


class Window(NamedTuple):
    """The smallest window that holds some elements."""

    text: str
    is_full: bool
    """Whether it holds no others."""

    @classmethod
    def around(cls, name: str, places: Sequence[Array]) -> "Window":
        """`places` has, for each axis, the indices of the elements, which are distinct."""
        bounds = [(int(axis.min()), int(axis.max()) + 1) for axis in places]
        indices = [low if high == low + 1 else f"{low}:{high}" for low, high in bounds]
        size = math.prod(high - low for low, high in bounds)
        return cls(f"`{name}{wording.shape(indices)}`", size == len(places[0]))

    def __str__(self) -> str:
        return self.text if self.is_full else f"part of {self.text}"


def in_buffer(buffer: Buffer, shape: tuple[int, ...], offsets: Array) -> Window:
    """Of the elements at these byte offsets."""
    return Window.around(buffer.name, np.unravel_index(np.unique(offsets // buffer.dtype.size), shape))


def in_tile(tile: DeclaredTile, offsets: Array) -> Window | None:
    """Of the elements at these byte offsets from the tile's start; None if some are not the tile's."""
    if tile.size == tile.space.size:
        # It stands for a pointer, so its indices would count from the start of the memory.
        first, end = int(offsets.min()), int(offsets.max()) + tile.dtype.size
        return Window(f"`{tile.name}` ({tile.space.name.upper()} {first:#x} to {end:#x})", is_full=True)
    (rows, columns), layout = tile.capacity, tile.layout
    starts = layout.rows.offsets(0, rows)[:, None] + layout.columns.offsets(0, columns)
    wanted = np.unique(offsets - offsets % tile.dtype.size)
    places = np.nonzero(np.isin(starts, wanted))
    return Window.around(tile.name, places[-tile.rank :]) if len(places[0]) == len(wanted) else None
