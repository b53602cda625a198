"""Finds the accesses to a core's own memories that conflict. This runs for every instruction."""

from collections.abc import Callable, Hashable
from functools import partial

import numpy as np

from asmvm.checks.accesses import Access, Use, precedes
from asmvm.checks.cells import Cell, Footprint, Shadow
from asmvm.checks.races import Races, Side
from asmvm.diagnostics import wording
from asmvm.hardware.cores import Core
from asmvm.model.regions import Region
from asmvm.model.symbols import DeclaredTile

_MOST_CELLS = 48
"""A write to more cells than this merges them. Merging fewer would only have them split again."""


def shadow_of(core: Core) -> Shadow:
    return core.part(Shadow, Shadow)


def recorder(races: Races, core: Core, use: Use, reader: Hashable) -> Callable[[Access], None]:
    """Checks and records each access of one `use`. A cell keeps one read for each `reader`."""
    shadow = shadow_of(core)
    reading, writing = (
        [
            shadow.footprint(region)
            for region in regions
            if isinstance(region.owner, DeclaredTile) and region.size
        ]
        for regions in (use.reads, use.writes)
    )
    version: object = None
    read: list[Cell] = []
    written: list[Cell] = []
    crowded: list[Footprint] = []

    def refresh() -> None:
        nonlocal version
        # Looking up one operand may split the cells of another.
        while version is not shadow.version:
            version = shadow.version
            for footprint in (*reading, *writing):
                footprint.refresh(shadow)
        written[:] = dict.fromkeys([cell for footprint in writing for cell in footprint.cells])
        # Whatever conflicts with a read conflicts with a write of the same bytes too.
        overwritten = set(written)
        read[:] = dict.fromkeys([cell for each in reading for cell in each.cells if cell not in overwritten])
        crowded[:] = [footprint for footprint in writing if len(footprint.cells) > _MOST_CELLS][:1]

    def record(access: Access) -> None:
        if version is not shadow.version:
            refresh()
        known = access[2]
        for cell in read:
            write = cell.write
            if write and known & write[1] < write[0]:
                _conflict(races, core, cell, write, access)
            cell.reads[reader] = access
        for cell in written:
            write, readers = cell.write, cell.reads
            while readers:
                other = readers.popitem()[1]
                if known & other[1] < other[0]:
                    _conflict(races, core, cell, other, access)
                    if write and precedes(write, other):
                        write = None  # What mends this race mends the one with the write too.
            if write and known & write[1] < write[0]:
                _conflict(races, core, cell, write, access)
            cell.write = access
        if crowded:
            shadow.merge(crowded[0].region, crowded[0].cells)

    return record


def _conflict(races: Races, core: Core, cell: Cell, earlier: Access, later: Access) -> None:
    races.conflict(core, earlier, later, partial(_describe, shadow_of(core), cell, earlier, later))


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
