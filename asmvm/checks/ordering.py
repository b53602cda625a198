"""Finds the accesses that conflict: the same bytes, at least one a write, and not both atomic."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from asmvm.checks.accesses import Access, precedes
from asmvm.checks.cells import Cell, Footprint, Named, Shadow
from asmvm.checks.races import Races, Side
from asmvm.checks.stripes import Stripe, StripeIndex, covers
from asmvm.diagnostics import wording
from asmvm.hardware.cores import Core
from asmvm.model.architecture import Space
from asmvm.model.dtypes import Array
from asmvm.model.regions import Region
from asmvm.model.symbols import Buffer, DeclaredTile
from asmvm.state import State

_MOST_CELLS = 48
"""A write to more cells than this merges them. Merging fewer would only have them split again."""


def shadow_of(core: Core, space: Space) -> Shadow:
    return core.part((Shadow, space.name), lambda: Shadow(space.size))


def on_chip(
    races: Races, core: Core, reads: Sequence[Region], writes: Sequence[Region], key: Named | None = None
) -> Callable[[Access], None]:
    """Checks and records one instruction's accesses to a core's own memories.

    A cell keeps one read for each `key`, which by default is the region.
    """

    def footprints(regions: Sequence[Region]) -> list[Footprint]:
        return [
            Footprint(shadow_of(core, region.owner.space), region)
            for region in regions
            if isinstance(region.owner, DeclaredTile) and region.size
        ]

    def conflict(footprint: Footprint, cell: Cell, earlier: Side, access: Access, writing: bool) -> None:
        if earlier.access is not access:
            later = Side(access, footprint.region.name, writing)
            races.conflict(core, earlier, later, partial(_bytes_of, footprint, cell))

    def last_write(cell: Cell) -> Side:
        assert cell.write and cell.written
        return Side(cell.write, cell.written.name, writes=True)

    read = [(footprint, footprint.shadow, key or footprint.region) for footprint in footprints(reads)]
    written = [(footprint, footprint.shadow, footprint.region) for footprint in footprints(writes)]

    def touch(access: Access) -> None:
        known = access[2]
        for footprint, shadow, reader in read:
            for cell in footprint.cells if footprint.version is shadow.version else footprint.refresh():
                write = cell.write
                if write and known & write[1] < write[0]:
                    conflict(footprint, cell, last_write(cell), access, False)
                cell.reads[reader] = access
        for footprint, shadow, region in written:
            cells = footprint.cells if footprint.version is shadow.version else footprint.refresh()
            for cell in cells:
                write, readers = cell.write, cell.reads
                if readers:
                    for reader in readers:
                        other = readers[reader]
                        if known & other[1] < other[0] and other is not access:
                            conflict(footprint, cell, Side(other, reader.name, False), access, True)
                            if write and precedes(write, other):
                                write = None  # What mends this race mends the one with the write too.
                    readers.clear()
                if write and known & write[1] < write[0]:
                    conflict(footprint, cell, last_write(cell), access, True)
                cell.write, cell.written = access, region
            if len(cells) > _MOST_CELLS:
                shadow.merge(region.byte_index(), cells)

    return touch


def _bytes_of(footprint: Footprint, cell: Cell) -> str:
    tile = footprint.region.owner
    assert isinstance(tile, DeclaredTile)
    addresses = np.flatnonzero(footprint.shadow.labels == cell.label)
    span = f"{tile.space.name.upper()} {addresses[0]:#x} to {addresses[-1] + 1:#x}"
    return (
        span if addresses[-1] - addresses[0] < cell.size else f"{wording.count(cell.size, 'byte')} in {span}"
    )


class BufferHistory(State):
    """The accesses to one buffer that a later one could still race with."""

    def __init__(self, races: Races, buffer: Buffer, array: Array) -> None:
        self.races = races
        self.buffer = buffer
        self.shape = array.shape
        self.writes: StripeIndex[Access] = StripeIndex()
        self.atomics: StripeIndex[Access] = StripeIndex()
        self.reads: StripeIndex[Access] = StripeIndex()

    def read(self, core: Core, stripe: Stripe, access: Access) -> None:
        self._check(core, stripe, access, False, self.writes, self.atomics)
        self.reads.put(stripe, (access[3], access[5]), access)

    def update(self, core: Core, stripe: Stripe, access: Access) -> None:
        self._check(core, stripe, access, True, self.writes, self.reads)
        self.atomics.put(stripe, (access[3], access[5]), access)

    def write(self, core: Core, stripe: Stripe, access: Access) -> None:
        start = stripe[0]
        for index in (self.writes, self.reads, self.atomics):
            if start < index.end:
                for other, key, earlier, byte in index.meeting(stripe):
                    if not precedes(earlier, access):
                        self._conflict(core, index, earlier, access, True, byte)
                    if covers(stripe, other):
                        index.remove(other, key)
        self.writes.put(stripe, None, access)

    def _check(
        self, core: Core, stripe: Stripe, access: Access, writing: bool, *indices: StripeIndex[Access]
    ) -> None:
        for index in indices:
            for _, _, earlier, byte in index.meeting(stripe):
                if not precedes(earlier, access):
                    self._conflict(core, index, earlier, access, writing, byte)

    def _conflict(
        self, core: Core, index: StripeIndex[Access], earlier: Access, later: Access, writing: bool, byte: int
    ) -> None:
        name = self.buffer.name
        first, second = Side(earlier, name, index is not self.reads), Side(later, name, writing)
        self.races.conflict(core, first, second, partial(self.element_at, byte))

    def element_at(self, byte: int) -> str:
        position = np.unravel_index(byte // self.buffer.dtype.size, self.shape)
        return f"`{self.buffer.name}{wording.shape(position)}`"
