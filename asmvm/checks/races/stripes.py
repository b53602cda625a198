"""The shadow of global memory: evenly spaced runs of bytes, indexed in two dimensions.

Its size follows the number of accesses, not the size of the buffer.
"""

import itertools
from collections.abc import Hashable, Iterable
from functools import lru_cache
from typing import Generic, TypeVar

import numpy as np

from asmvm.model.regions import Region
from asmvm.support.state import State

Stripe = tuple[int, int, int, int]
"""The first byte, the length of each run, the stride from run to run, and the number of runs. A
single run has the stride 0."""
Grid = tuple[int, int, int]
Square = tuple[int, int]
Entry = TypeVar("Entry")

_LEAST_WIDTH_BITS = 4
_PAGE_BITS = 11
_REMEMBERED_STRIPES = 256
"""Cores that trade tiles through global memory come back to the same few stripes."""


def stripes_of(region: Region) -> list[Stripe]:
    """A region's bytes, counted from where its operand starts."""
    length = region.dtype.size
    if region.size == 0:
        return []
    dims = sorted((stride, extent) for extent, stride in region.dims if extent > 1 and stride)
    while dims and dims[0][0] <= length:
        stride, extent = dims.pop(0)
        length += (extent - 1) * stride
    if region.picks is not None:
        starts = np.unique(region.element_offsets())
        breaks = np.flatnonzero(np.diff(starts) > length) + 1
        firsts, lasts = starts[np.r_[0, breaks]].tolist(), starts[np.r_[breaks - 1, -1]].tolist()
        return [(first, last + length - first, 0, 1) for first, last in zip(firsts, lasts, strict=True)]
    stride, runs = dims.pop(0) if dims else (0, 1)
    while dims and dims[0][0] == stride * runs:
        runs *= dims.pop(0)[1]
    steps = itertools.product(*(range(0, step * extent, step) for step, extent in dims))
    return [(region.offset + sum(step), length, stride, runs) for step in steps]


def end_of(stripe: Stripe) -> int:
    start, length, stride, runs = stripe
    return start + stride * (runs - 1) + length


def _first_within(stripe: Stripe, low: int, high: int) -> int | None:
    start, length, stride, runs = stripe
    run = max(0, (low - start - length) // stride + 1) if stride else 0
    first = start + run * stride
    return max(first, low) if run < runs and first < high and low < first + length else None


def first_shared(a: Stripe, b: Stripe) -> int | None:
    """The first byte that two stripes share, if any."""
    if a[3] > b[3]:
        a, b = b, a
    start, length, stride, runs = a
    if not (stride or b[2]):
        first = start if start > b[0] else b[0]
        return first if first < start + length and first < b[0] + b[1] else None
    if stride:
        skipped = max(0, (b[0] - start - length) // stride + 1)
        start, runs = start + skipped * stride, runs - skipped
        # With one stride, every run meets the other stripe as the first two do.
        runs = min(runs, 2) if stride == b[2] else runs
    for run in range(runs):
        shared = _first_within(b, start + run * stride, start + run * stride + length)
        if shared is not None:
            return shared
    return None


def covers(outer: Stripe, inner: Stripe) -> bool:
    """Whether one is plainly within the other. It may say no where that is hard to see."""
    if outer == inner:
        return True
    start, length, stride, _ = outer
    if inner[0] < start or end_of(inner) > end_of(outer):
        return False
    return not stride or (inner[2] % stride == 0 and (inner[0] - start) % stride + inner[1] <= length)


class StripeIndex(State, Generic[Entry]):
    """Entries filed by stripe. Stripes of one stride and about one size share a grid of that size."""

    def __init__(self) -> None:
        self.grids: dict[Grid, dict[Square, dict[tuple[Stripe, Hashable], Entry]]] = {}
        self.ascending: list[tuple[Stripe, Hashable, Entry]] = []
        """Entries that each came after all the others, as a loop's stores do. They wait here."""
        self.unfiled: dict[tuple[Stripe, Hashable], Entry] = {}
        """Most entries are never looked for, so they enter the grids only when one is."""
        self.end = 0
        """No entry has a byte from here on."""
        self.pages = bytearray()
        """0 for each page that no entry has ever spanned."""
        self._latest: tuple[Stripe, list[tuple[Stripe, Hashable, Entry, int]]] | None = None
        """The last search, until an entry comes or goes. An access is often judged first and kept later."""

    def put(self, stripe: Stripe, key: Hashable, entry: Entry) -> None:
        """File an entry, in place of the one with the same stripe and key."""
        start, length, stride, runs = stripe
        end, self._latest = start + stride * (runs - 1) + length, None
        if start >= self.end:
            self.ascending.append((stripe, key, entry))
        else:
            if self.ascending:
                self._admit()
            self._span(stripe, key, entry, end)
        if end > self.end:
            self.end = end

    def _admit(self) -> None:
        for stripe, key, entry in self.ascending:
            self._span(stripe, key, entry, end_of(stripe))
        self.ascending.clear()

    def _span(self, stripe: Stripe, key: Hashable, entry: Entry, end: int) -> None:
        self.unfiled[stripe, key] = entry
        first, last = stripe[0] >> _PAGE_BITS, end - 1 >> _PAGE_BITS
        if last >= len(self.pages):
            self.pages += bytes(last + 1)
        self.pages[first : last + 1] = b"\1" * (last + 1 - first)

    def _file(self) -> None:
        for name, entry in self.unfiled.items():
            grid, square = _square(name[0])
            self.grids.setdefault(grid, {}).setdefault(square, {})[name] = entry
        self.unfiled.clear()

    def remove(self, stripe: Stripe, key: Hashable) -> None:
        grid, square = _square(stripe)
        entries = self.grids[grid][square]
        del entries[stripe, key]
        self._latest = None
        if not entries:
            del self.grids[grid][square]

    def stripes(self) -> list[Stripe]:
        filed = [entries for squares in self.grids.values() for entries in squares.values()]
        waiting = [stripe for stripe, _, _ in self.ascending]
        return waiting + [stripe for entries in (self.unfiled, *filed) for stripe, _ in entries]

    def meeting(self, stripe: Stripe) -> list[tuple[Stripe, Hashable, Entry, int]]:
        """The entries that share a byte with `stripe`, each with the first such byte."""
        start, length, stride, runs = stripe
        if start >= self.end:
            return []
        if self._latest and self._latest[0] == stripe:
            return self._latest[1]
        if self.ascending:
            self._admit()
        last = start + stride * (runs - 1) + length - 1
        if self.pages.find(1, start >> _PAGE_BITS, (last >> _PAGE_BITS) + 1) < 0:
            return []
        if self.unfiled:
            self._file()
        found = []
        for grid, squares in self.grids.items():
            if not squares:
                continue
            if not stride and not grid[0]:
                found += _runs_meeting(squares, grid[2], start, last + 1)
                continue
            rows, columns = _reach(stripe, grid)
            near: Iterable[Square]
            if len(rows) * len(columns) <= len(squares):
                near = filter(squares.__contains__, itertools.product(rows, columns))
            else:
                near = [square for square in squares if square[1] in columns and square[0] in rows]
            for square in near:
                for (other, key), entry in squares[square].items():
                    if (byte := first_shared(stripe, other)) is not None:
                        found.append((other, key, entry, byte))
        self._latest = stripe, found
        return found


def _runs_meeting(
    squares: dict[Square, dict[tuple[Stripe, Hashable], Entry]], width: int, start: int, end: int
) -> list[tuple[Stripe, Hashable, Entry, int]]:
    """`meeting` where all are single runs, as scalar accesses are: a search in one dimension."""
    columns = range(start + 1 - (1 << width) >> width, (end - 1 >> width) + 1)
    found = []
    for column in columns if len(columns) <= len(squares) else [at for _, at in squares if at in columns]:
        if entries := squares.get((0, column)):
            for other, key in entries:
                if other[0] < end and start < other[0] + other[1]:
                    found.append((other, key, entries[other, key], max(start, other[0])))
    return found


@lru_cache(_REMEMBERED_STRIPES)
def _square(stripe: Stripe) -> tuple[Grid, Square]:
    start, length, stride, runs = stripe
    height, width = (runs - 1).bit_length(), max((length - 1).bit_length(), _LEAST_WIDTH_BITS)
    row, column = divmod(start, stride) if stride else (0, start)
    return (stride, height, width), (row >> height, column >> width)


@lru_cache(_REMEMBERED_STRIPES)
def _reach(stripe: Stripe, grid: Grid) -> tuple[range, range | set[int]]:
    """The squares of a grid in which a stripe that meets this one can start."""
    (start, length, own_stride, _), (stride, height, width) = stripe, grid
    last, widest = end_of(stripe) - 1, (1 << width) - 1
    if not stride:
        return range(1), range(start - widest >> width, (last >> width) + 1)
    rows = range((start - widest) // stride - (1 << height) + 1 >> height, (last // stride >> height) + 1)
    if own_stride % stride or length + widest >= stride:
        return rows, range((stride - 1 >> width) + 1)
    left, right = (start - widest) % stride, (start + length - 1) % stride
    if left <= right:
        return rows, range(left >> width, (right >> width) + 1)
    return rows, {*range((right >> width) + 1), *range(left >> width, (stride - 1 >> width) + 1)}
