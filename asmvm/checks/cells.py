"""The shadow of an on-chip memory: sets of bytes that share one history."""

from collections import Counter
from typing import Protocol

import numpy as np

from asmvm.checks.accesses import Access
from asmvm.model.dtypes import Array
from asmvm.model.regions import Region
from asmvm.state import State

_FEW_BYTES = 8


class Named(Protocol):
    @property
    def name(self) -> str: ...


class Cell(State):
    """Bytes, not always adjacent, that every access so far has covered wholly or not at all."""

    __slots__ = ("label", "reads", "size", "write", "written")

    def __init__(self, label: int, size: int) -> None:
        self.label = label
        self.size = size
        self.reads: dict[Named, Access] = {}
        """The latest read through each operand since the write."""
        self.write: Access | None = None
        self.written: Region | None = None


class Shadow(State):
    def __init__(self, size: int) -> None:
        self.labels = np.zeros(size, np.uint32)
        self.cells = {0: Cell(0, size)}
        self.next_label = 1
        self.version = object()
        """Another object whenever cells are split or merged."""

    def restart(self) -> None:
        for cell in self.cells.values():
            cell.reads.clear()
            cell.write = cell.written = None

    def cover(self, index: slice | Array) -> list[Cell]:
        """The cells of exactly these bytes, splitting any that lies partly outside them."""
        labels = self.labels[index]
        covered = _tally(labels)
        cells = [self.cells[label] for label in covered]
        split = {}
        for position, (cell, size) in enumerate(zip(cells, covered.values(), strict=True)):
            if size < cell.size:
                cells[position] = inside = self._new_cell(size)
                inside.reads, inside.write, inside.written = dict(cell.reads), cell.write, cell.written
                cell.size -= size
                split[cell.label] = inside.label
        if split and len(cells) == 1:
            self.labels[index] = cells[0].label
        elif split:
            old = np.array(sorted(covered))
            new = np.array([split.get(label, label) for label in old.tolist()], np.uint32)
            self.labels[index] = new[np.searchsorted(old, labels)]
        return cells

    def merge(self, index: slice | Array, cells: list[Cell]) -> None:
        """Make one cell of those that a write has just given one history."""
        merged = self._new_cell(sum(cell.size for cell in cells))
        merged.write, merged.written = cells[0].write, cells[0].written
        for cell in cells:
            del self.cells[cell.label]
        self.labels[index] = merged.label

    def _new_cell(self, size: int) -> Cell:
        cell = self.cells[self.next_label] = Cell(self.next_label, size)
        self.next_label += 1
        self.version = object()
        return cell


def _tally(labels: Array) -> dict[int, int]:
    if labels.size <= _FEW_BYTES:
        few = labels.tolist()
        return {label: few.count(label) for label in few}
    starts = [0, *(np.flatnonzero(labels[1:] != labels[:-1]) + 1).tolist()]
    sizes: Counter[int] = Counter()
    for label, start, end in zip(labels[starts].tolist(), starts, [*starts[1:], labels.size], strict=True):
        sizes[label] += end - start
    return sizes


class Footprint:
    """The cells of one region, which are looked up again only when one of them has changed."""

    __slots__ = ("cells", "region", "shadow", "size", "version")

    def __init__(self, shadow: Shadow, region: Region) -> None:
        self.shadow = shadow
        self.region = region
        self.cells: list[Cell] = []
        self.size = -1
        self.version: object = None

    def refresh(self) -> list[Cell]:
        current = self.shadow.cells
        if sum([cell.size for cell in self.cells if current.get(cell.label) is cell]) != self.size:
            self.cells = self.shadow.cover(self.region.byte_index())
            self.size = sum([cell.size for cell in self.cells])
        self.version = self.shadow.version
        return self.cells
