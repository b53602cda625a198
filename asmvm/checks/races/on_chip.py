"""Finds the accesses to a core's own memories that conflict. This runs for every instruction."""

from collections.abc import Hashable
from functools import partial

import numpy as np

from asmvm.checks.races.accesses import Access, Use, precedes
from asmvm.checks.races.cells import Cell, Footprint, Shadow
from asmvm.checks.races.conflicts import Races, Side
from asmvm.diagnostics import wording
from asmvm.hardware.cores import Core
from asmvm.model.regions import Region
from asmvm.model.symbols import DeclaredTile

_MOST_CELLS = 48
"""A write to more cells than this merges them. Merging fewer would only have them split again."""


def shadow_of(core: Core) -> Shadow:
    return core.part(Shadow, Shadow)


class Touches:
    """The cells that one `use` reads and writes. A cell keeps one read for each `reader`."""

    __slots__ = ("core", "crowded", "races", "read", "reader", "reading", "version", "writing", "written")

    def __init__(self, races: Races, core: Core, use: Use, reader: Hashable) -> None:
        self.races, self.core, self.reader = races, core, reader
        shadow = shadow_of(core)
        self.reading, self.writing = (
            [
                shadow.footprint(region)
                for region in regions
                if isinstance(region.owner, DeclaredTile) and region.size
            ]
            for regions in (use.reads, use.writes)
        )
        self.version: object = None
        self.read: list[Cell] = []
        self.written: list[Cell] = []
        self.crowded: Footprint | None = None

    def refresh(self) -> None:
        shadow = shadow_of(self.core)
        # Looking up one operand may split the cells of another.
        while self.version is not shadow.version:
            self.version = shadow.version
            for footprint in (*self.reading, *self.writing):
                footprint.refresh(shadow)
        written = dict.fromkeys([cell for footprint in self.writing for cell in footprint.cells])
        self.written[:] = written
        # Whatever conflicts with a read conflicts with a write of the same bytes too.
        self.read[:] = dict.fromkeys(
            [cell for each in self.reading for cell in each.cells if cell not in written]
        )
        self.crowded = next((each for each in self.writing if len(each.cells) > _MOST_CELLS), None)

    def record(self, access: Access) -> None:
        """Check and record an access. `Checker.watcher` has the common case of this written out."""
        shadow = shadow_of(self.core)
        if self.version is not shadow.version:
            self.refresh()
        for cell in self.read:
            self.check_write(cell, access)
            cell.reads[self.reader] = access
        for cell in self.written:
            self.check_all(cell, access)
            cell.reads.clear()
            cell.write = access
        if self.crowded:
            shadow.merge(self.crowded.region, self.crowded.cells)

    def check_write(self, cell: Cell, access: Access) -> None:
        if cell.write and not precedes(cell.write, access):
            self.conflict(cell, cell.write, access)

    def check_all(self, cell: Cell, access: Access) -> None:
        unordered = [read for read in reversed(cell.reads.values()) if not precedes(read, access)]
        for read in unordered:
            self.conflict(cell, read, access)
        # What mends the race with such a read mends the one with the write too.
        if cell.write and not any(precedes(cell.write, read) for read in unordered):
            self.check_write(cell, access)

    def conflict(self, cell: Cell, earlier: Access, later: Access) -> None:
        self.races.conflict(
            self.core, earlier, later, partial(_describe, shadow_of(self.core), cell, earlier, later)
        )


def _describe(shadow: Shadow, cell: Cell, earlier: Access, later: Access) -> tuple[Side, Side, str]:
    addresses = shadow.addresses(cell)
    first, last = int(addresses[0]), int(addresses[-1])
    where = f"{cell.space.name.upper()} {first:#x} to {last + 1:#x}"
    if last - first >= cell.size:
        where = f"{wording.count(cell.size, 'byte')} in {where}"

    def side(access: Access, *, as_reader: bool) -> Side:
        reads, writes = (
            [region for region in regions if holds(region, cell, first)]
            for regions in (access[3].reads, access[3].writes)
        )
        is_write = bool(writes) and not (reads and as_reader)
        return Side(access, (writes if is_write else reads)[0].name, is_write)

    before = side(earlier, as_reader=False)
    return before, side(later, as_reader=before.writes), where


def holds(region: Region, cell: Cell, address: int) -> bool:
    """Whether a region has the byte at `address` of the cell's space."""
    if not isinstance(region.owner, DeclaredTile) or region.owner.space is not cell.space:
        return False
    distances = address - region.element_offsets()
    return bool(np.any((distances >= 0) & (distances < region.dtype.size)))
