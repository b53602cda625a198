"""Finds the accesses to a core's own memories that conflict.

Each cell keeps its last write and every instruction's last read since; an access races with those that its
vector clock has not seen. Only paths that ran are judged, and a write hides the accesses before it.
"""

from collections.abc import Callable, Hashable
from functools import partial

import numpy as np

from asmvm.checks.definedness import causes
from asmvm.checks.races.accesses import Access, Side, Use, agent_of, pipe_of, precedes, use_of
from asmvm.checks.races.cells import Cell, Footprint, Shadow, is_on_chip
from asmvm.checks.races.conflicts import Races
from asmvm.diagnostics import wording
from asmvm.hardware.cores import Core
from asmvm.hardware.moments import Trips
from asmvm.hardware.pipes import Pipe
from asmvm.model.regions import Region
from asmvm.model.symbols import DeclaredTile

MOST_CELLS = 48
"""A write to more cells than this merges them. Merging fewer would only have them split again."""


def shadow_of(core: Core) -> Shadow:
    return core.part(Shadow, Shadow)


class OnChipCheck:
    """The cells that one `use` reads and writes. A cell keeps one read for each `reader`.

    They lie in the memories of `holder`, if that is not the `core` that runs the instruction.
    """

    def __init__(
        self, races: Races, core: Core, use: Use, reader: Hashable, holder: Core | None = None
    ) -> None:
        self.races, self.core, self.use, self.reader = races, core, use, reader
        shadow = self.shadow = shadow_of(holder or core)
        self.reading = [shadow.footprint(region) for region in use.reads if is_on_chip(region)]
        self.writing = [shadow.footprint(region) for region in use.writes if is_on_chip(region)]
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
        self.written[:] = written
        # Whatever conflicts with a read conflicts with a write of the same bytes too.
        self.read[:] = {cell: None for each in self.reading for cell in each.cells if cell not in written}
        self.crowded = next((each for each in self.writing if len(each.cells) > MOST_CELLS), None)

    def watcher(
        self,
        pipe: Pipe,
        *,
        follow: Callable[[Trips, int], bool] | None = None,
        prelude: Callable[[Trips], None] | None = None,
        in_memory: Callable[[Access, int], None] | None = None,
        barrier_after: bool = False,
    ) -> Callable[..., None]:
        """Checks and keeps the pipe's next access, or a given one. `follow` runs first, until it says that
        it has settled and again once a cell changes; `prelude` runs next, and `in_memory` last."""
        shadow, use, reader, read, written = self.shadow, self.use, self.reader, self.read, self.written
        unit, mask, others = pipe.unit, pipe.mask, pipe.others
        settled_at: object = None

        # All work runs this, so it is one function, and calls nothing that the work does not need.
        def watch(trips: Trips, shift: int = 0, access: Access | None = None) -> None:
            nonlocal settled_at
            if settled_at is not shadow.contents_version:
                settled_at = (not follow or follow(trips, shift)) and shadow.contents_version
                if self.version is not shadow.version:
                    self._refresh()
            if prelude:
                prelude(trips)
                if self.version is not shadow.version:
                    self._refresh()
            known = pipe.known
            if access is None:
                pipe.stamp = stamp = pipe.stamp + unit
                access = stamp, mask, known, use, trips, pipe.agent, pipe.far
            for cell in read:
                write = cell.write
                if write is not None and known & write[1] < write[0]:
                    self._conflict(cell, write, access)
                cell.reads[reader] = access
            for cell in written:
                write, reads = cell.write, cell.reads
                while reads:
                    other = reads.popitem()[1]
                    if known & other[1] < other[0]:
                        self._overwrite(cell, other, access)
                        # What mends the race with this read mends the one with a write before it too.
                        write = None if write and precedes(write, other) else write
                if write is not None and known & write[1] < write[0]:
                    self._overwrite(cell, write, access)
                cell.write = access
            if self.crowded:
                shadow.merge(self.crowded.region, self.crowded.cells)
            if in_memory:
                in_memory(access, shift)
            if barrier_after:
                pipe.known = pipe.known & others | pipe.stamp

        return watch

    def _overwrite(self, cell: Cell, earlier: Access, later: Access) -> None:
        if not (cell.space.orders_writes and pipe_of(earlier) == pipe_of(later)):
            self._conflict(cell, earlier, later)

    def _conflict(self, cell: Cell, earlier: Access, later: Access) -> None:
        self.races.conflict(self.core, earlier, later, partial(_describe, self.shadow, cell, earlier, later))


class MirroredWrite(OnChipCheck):
    """A copy of the bits that another core's same instruction has put there. Either may arrive last."""

    def _overwrite(self, cell: Cell, earlier: Access, later: Access) -> None:
        site, agent = use_of(earlier).site, agent_of(earlier)
        if earlier is cell.write and site is self.use.site and agent.core != self.core.position:
            # Like a read, it can still spoil only a later write.
            cell.reads[site, agent] = earlier
        else:
            super()._overwrite(cell, earlier, later)


def _describe(shadow: Shadow, cell: Cell, earlier: Access, later: Access) -> tuple[Side, Side, str]:
    addresses = shadow.addresses(cell)
    first, last = int(addresses[0]), int(addresses[-1])
    where = f"{cell.space.name.upper()} {first:#x} to {last + 1:#x}"
    if last - first >= cell.size:
        where = f"{wording.count(cell.size, 'byte')} in {where}"

    def side(access: Access, *, as_reader: bool) -> Side:
        reads = [region for region in use_of(access).reads if holds(region, cell, first)]
        writes = [region for region in use_of(access).writes if holds(region, cell, first)]
        is_write = bool(writes) and not (reads and as_reader)
        region = (writes if is_write else reads)[0]
        assert isinstance(region.owner, DeclaredTile)
        overrun = causes.overrun(access, region.owner, addresses) if is_write else ""
        return Side(access, region.name, is_write, overrun)

    before = side(earlier, as_reader=False)
    return before, side(later, as_reader=before.writes), where


def holds(region: Region, cell: Cell, address: int) -> bool:
    """Whether a region has the byte at `address` of the cell's space."""
    if not isinstance(region.owner, DeclaredTile) or region.owner.space is not cell.space:
        return False
    distances = address - region.element_offsets()
    return bool(np.any((distances >= 0) & (distances < region.dtype.size)))
