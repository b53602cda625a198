"""Where in a tile's bytes each element lies."""

import functools
from typing import NamedTuple

import numpy as np

from asmvm.model.dtypes import Array

BLOCK_BYTES = 32
FRACTAL_ROWS = 16
LAYOUTS = ("row", "col", "nz", "zn", "zz", "nn")

Dim = tuple[int, int]
"""An extent, and the stride in bytes from one of its steps to the next."""


class Axis(NamedTuple):
    """Position `i` is `inner` bytes from its neighbour, and `outer` bytes from `i + period`."""

    period: int
    inner: int
    outer: int

    @property
    def is_even(self) -> bool:
        """Whether all neighbours are `inner` bytes apart."""
        return self.outer == self.period * self.inner

    def offset(self, position: int) -> int:
        return position // self.period * self.outer + position % self.period * self.inner

    def offsets(self, start: int, extent: int) -> Array:
        positions = np.arange(start, start + extent)
        return positions // self.period * self.outer + positions % self.period * self.inner

    def dims(self, start: int, extent: int) -> tuple[Dim, ...] | None:
        """Strides for a stretch of positions; none exist if it cuts some fractals and not others."""
        if self.outer == self.period * self.inner or start % self.period + extent <= self.period:
            return ((extent, self.inner),)
        if start % self.period == 0 and extent % self.period == 0:
            return (extent // self.period, self.outer), (self.period, self.inner)
        return None


class Layout(NamedTuple):
    name: str
    rows: Axis
    columns: Axis
    size: int


@functools.lru_cache(maxsize=1024)
def lay_out(name: str, rows: int, columns: int, element: int, fractal_columns: int | None) -> Layout:
    """A fractal layout is padded to whole fractals; of a single row, it is just that row."""
    if name in ("row", "col") or rows == 1:
        height, width = rows, columns
    else:
        height, width = FRACTAL_ROWS, fractal_columns or BLOCK_BYTES // element
        if name[1] == "n":
            height, width = width, height
    fractal = height * width * element
    down, across = -(-rows // height), -(-columns // width)
    by_columns = name == "col" or name[1] == "n"
    inner = (element, height * element) if by_columns and rows > 1 else (width * element, element)
    outer = (fractal, down * fractal) if name[0] == "n" else (across * fractal, fractal)
    return Layout(
        name, Axis(height, inner[0], outer[0]), Axis(width, inner[1], outer[1]), down * across * fractal
    )
