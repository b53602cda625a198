"""The shadow of a core's on-chip memories: sets of bytes that share one history."""

import enum
from collections import Counter
from collections.abc import Hashable

import numpy as np

from asmvm.checks.definedness.provenance import Trail
from asmvm.checks.races.accesses import Access
from asmvm.model.architecture import Space
from asmvm.model.dtypes import Array
from asmvm.model.regions import Region
from asmvm.model.symbols import DeclaredTile
from asmvm.support.state import Cache, State

_FEW_BYTES = 8


class Holding(enum.Enum):
    DEFINED = enum.auto()
    UNDEFINED = enum.auto()
    MIXED = enum.auto()
    """Or not known; the bytes themselves must be looked at."""


class Cell(State):
    """Bytes, not always adjacent, that every access so far has covered wholly or not at all."""

    __slots__ = (
        "displaced",
        "holding",
        "label",
        "owner",
        "reads",
        "sharers",
        "size",
        "space",
        "trail",
        "write",
    )

    def __init__(self, label: int, space: Space, size: int, like: "Cell | None" = None) -> None:
        self.label = label
        self.space = space
        self.size = size
        self.reads: dict[Hashable, Access] = dict(like.reads) if like else {}
        """The latest read by each instruction since the write."""
        self.write: Access | None = like.write if like else None
        self.holding: Holding = like.holding if like else Holding.MIXED
        self.trail: Trail | None = like.trail if like else None
        """Of its undefined bytes, unless nothing has written them."""
        self.owner: DeclaredTile | None = like.owner if like else None
        """The tile that wrote it last."""
        self.displaced: frozenset[DeclaredTile] = like.displaced if like else frozenset()
        """The other families of tiles that wrote it before."""
        self.sharers: frozenset[DeclaredTile] = like.sharers if like else frozenset()
        """The families whose data it still holds, because the owner only copied it onto itself."""

    @property
    def key(self) -> tuple[str, int]:
        return self.space.name, self.label


class Shadow(State):
    def __init__(self) -> None:
        self.labels: dict[str, Array] = {}
        """For each space, the cell of each byte."""
        self.cells: dict[tuple[str, int], Cell] = {}
        self.next_label = 1
        self.merges = 0
        self.version = object()
        """Another object whenever cells are split or merged."""
        self.contents_version = object()
        """Another object whenever a cell's holding or owner changes, or `version` does."""
        self._footprints: Cache[Hashable, Footprint] = Cache()
        self._elements: Cache[tuple[str, int, int], Cell] = Cache()

    def footprint(self, region: Region) -> "Footprint":
        key = space_of(region).name, region.geometry()
        return self._footprints.get(key) or self._footprints.keep(key, Footprint(region))

    def restart(self) -> None:
        for cell in self.cells.values():
            cell.reads.clear()
            cell.write = cell.trail = cell.owner = None
            cell.holding, cell.displaced, cell.sharers = Holding.MIXED, frozenset(), frozenset()
        self.contents_version = object()

    def mark(self, cell: Cell, holding: Holding, trail: Trail | None = None) -> None:
        cell.holding, cell.trail = holding, trail
        self.contents_version = object()

    def hand_over(self, cell: Cell, tile: DeclaredTile) -> None:
        if cell.owner and (cell.sharers or cell.owner.family is not tile.family):
            cell.displaced = (cell.displaced | cell.sharers | {cell.owner.family}) - {tile.family}
        cell.owner, cell.sharers = tile, frozenset()
        self.contents_version = object()

    def share(self, cell: Cell, tile: DeclaredTile) -> None:
        """Hand a cell over without displacing the tiles that held it."""
        if cell.owner:
            cell.sharers |= {cell.owner.family}
        cell.owner, cell.displaced = tile, cell.displaced - {tile.family}
        self.contents_version = object()

    def cell_at(self, space: Space, address: int) -> Cell:
        return self.cells[space.name, int(self._labels_of(space)[address])]

    def cell_of(self, space: Space, start: int, size: int) -> Cell | None:
        """As `cover`, for a few adjacent bytes; `None` if they lie in several cells."""
        key = space.name, start, size
        cell = self._elements.get(key)
        # Until a merge, a cell only loses bytes, so one that still has as many has the same ones.
        if cell and cell.size == size:
            return cell
        place = self._labels_of(space)[start : start + size]
        labels = place.tolist()
        if labels.count(labels[0]) < size:
            return None
        cell = self.cells[space.name, labels[0]]
        if cell.size > size:
            cell.size -= size
            cell = self._new_cell(space, size, cell)
            place.fill(cell.label)
        return self._elements.keep(key, cell)

    def addresses(self, cell: Cell) -> Array:
        return np.flatnonzero(self.labels[cell.space.name] == cell.label)

    def cover(self, region: Region) -> list[Cell]:
        """The cells of exactly these bytes, splitting any that lies partly outside them."""
        space = space_of(region)
        every_label, index = region.each_byte(self._labels_of(space))
        labels = every_label[index].ravel()
        covered = _tally(labels)
        cells = [self.cells[space.name, label] for label in covered]
        split = {}
        for position, (cell, size) in enumerate(zip(cells, covered.values(), strict=True)):
            if size < cell.size:
                cells[position] = inside = self._new_cell(cell.space, size, cell)
                cell.size -= size
                split[cell.label] = inside.label
        if split and len(cells) == 1:
            every_label[index] = cells[0].label
        elif split:
            old = np.array(sorted(covered))
            new = np.array([split.get(label, label) for label in old.tolist()], np.uint32)
            every_label[index] = new[np.searchsorted(old, every_label[index])]
        return cells

    def merge(self, region: Region, cells: list[Cell]) -> None:
        """Make one cell of those that a write has just given one history."""
        self.merges += 1
        merged = self._new_cell(cells[0].space, sum(cell.size for cell in cells), cells[0])
        self._elements.clear()
        for cell in cells:
            del self.cells[cell.key]
            merged.displaced &= cell.displaced
            merged.sharers &= cell.sharers
            if cell.holding is not merged.holding:
                self.mark(merged, Holding.MIXED, merged.trail or cell.trail)
        every_label, index = region.each_byte(self.labels[merged.space.name])
        every_label[index] = merged.label

    def is_intact(self, cells: list[Cell], size: int) -> bool:
        """Whether cells that once had `size` bytes together still have."""
        return sum([cell.size for cell in cells if self.cells.get(cell.key) is cell]) == size

    def _labels_of(self, space: Space) -> Array:
        if space.name not in self.labels:
            self.cells[space.name, 0] = Cell(0, space, space.size)
            self.labels[space.name] = np.zeros(space.size, np.uint32)
        return self.labels[space.name]

    def _new_cell(self, space: Space, size: int, like: Cell) -> Cell:
        cell = self.cells[space.name, self.next_label] = Cell(self.next_label, space, size, like)
        self.next_label += 1
        self.version = self.contents_version = object()
        return cell


def is_on_chip(region: Region) -> bool:
    """Whether it has any bytes in a core's own memories."""
    return isinstance(region.owner, DeclaredTile) and region.size > 0


def space_of(region: Region) -> Space:
    assert isinstance(region.owner, DeclaredTile)
    return region.owner.space


def _tally(labels: Array) -> dict[int, int]:
    if labels.size <= _FEW_BYTES:
        few = labels.tolist()
        return {label: few.count(label) for label in few}
    starts = [0, *[end + 1 for end in (labels[1:] != labels[:-1]).nonzero()[0].tolist()]]
    if len(starts) == 1:
        return {int(labels[0]): labels.size}
    sizes: Counter[int] = Counter()
    for label, start, end in zip(labels[starts].tolist(), starts, [*starts[1:], labels.size], strict=True):
        sizes[label] += end - start
    return sizes


class Footprint:
    """The cells of one region, which are looked up again only when one of them has changed."""

    __slots__ = ("cells", "region", "size", "version")

    def __init__(self, region: Region) -> None:
        self.region = region
        self.cells: list[Cell] = []
        self.size = -1
        self.version: object = None

    def refresh(self, shadow: Shadow) -> None:
        if self.version is not shadow.version and not shadow.is_intact(self.cells, self.size):
            self.cells = shadow.cover(self.region)
            self.size = sum([cell.size for cell in self.cells])
        self.version = shadow.version
