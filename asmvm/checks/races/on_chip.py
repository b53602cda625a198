"""Finds the accesses to a core's own memories that conflict.

Each cell keeps its last write and every instruction's last read since; an access races with those that its
vector clock has not seen. Only paths that ran are judged, and a write hides the accesses before it.
"""

from collections.abc import Hashable
from functools import partial

import numpy as np

from asmvm.checks.races.accesses import Access, Side, Use, precedes, stamp_of, use_of
from asmvm.checks.races.cells import Cell, Footprint, Shadow
from asmvm.checks.races.conflicts import Races
from asmvm.diagnostics import wording
from asmvm.hardware.cores import Core
from asmvm.model.regions import Region
from asmvm.model.symbols import DeclaredTile

_MOST_CELLS = 48
"""A write to more cells than this merges them. Merging fewer would only have them split again."""


def shadow_of(core: Core) -> Shadow:
    return core.part(Shadow, Shadow)


class OnChipCheck:
    """The cells that one `use` reads and writes. A cell keeps one read for each `reader`."""

    __slots__ = (
        "core",
        "crowded",
        "races",
        "read",
        "reader",
        "reading",
        "shadow",
        "version",
        "writing",
        "written",
    )

    def __init__(self, races: Races, core: Core, use: Use, reader: Hashable) -> None:
        self.races, self.core, self.reader = races, core, reader
        shadow = self.shadow = shadow_of(core)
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

    def _refresh(self) -> None:
        shadow = self.shadow
        # Looking up one operand may split the cells of another.
        while self.version is not shadow.version:
            self.version = shadow.version
            for footprint in (*self.reading, *self.writing):
                footprint.refresh(shadow)
        written = dict.fromkeys([cell for footprint in self.writing for cell in footprint.cells])
        self.written = list(written)
        # Whatever conflicts with a read conflicts with a write of the same bytes too.
        self.read = list({cell: None for each in self.reading for cell in each.cells if cell not in written})
        self.crowded = next((each for each in self.writing if len(each.cells) > _MOST_CELLS), None)

    def record(self, access: Access) -> None:
        """Check an access and keep it. All work runs this, so it calls nothing unless there is a race."""
        if self.version is not self.shadow.version:
            self._refresh()
        known = access[2]
        for cell in self.read:
            write = cell.write
            if write is not None and known & write[1] < stamp_of(write):
                self._conflict(cell, write, access)
            cell.reads[self.reader] = access
        for cell in self.written:
            write, reads = cell.write, cell.reads
            while reads:
                other = reads.popitem()[1]
                if known & other[1] < stamp_of(other):
                    self._conflict(cell, other, access)
                    # What mends the race with this read mends the one with a write before it too.
                    write = None if write and precedes(write, other) else write
            if write is not None and known & write[1] < stamp_of(write):
                self._conflict(cell, write, access)
            cell.write = access
        if self.crowded:
            self.shadow.merge(self.crowded.region, self.crowded.cells)

    def _conflict(self, cell: Cell, earlier: Access, later: Access) -> None:
        self.races.conflict(self.core, earlier, later, partial(_describe, self.shadow, cell, earlier, later))


def _describe(shadow: Shadow, cell: Cell, earlier: Access, later: Access) -> tuple[Side, Side, str]:
    addresses = shadow.addresses(cell)
    first, last = int(addresses[0]), int(addresses[-1])
    where = f"{cell.space.name.upper()} {first:#x} to {last + 1:#x}"
    if last - first >= cell.size:
        where = f"{wording.count(cell.size, 'byte')} in {where}"

    def side(access: Access, *, as_reader: bool) -> Side:
        reads, writes = (
            [region for region in regions if holds(region, cell, first)]
            for regions in (use_of(access).reads, use_of(access).writes)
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
