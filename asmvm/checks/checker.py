"""What the machine tells the checks, and which of them each instruction needs."""

from collections.abc import Callable, Sequence

from asmvm.checks.accesses import Access
from asmvm.checks.findings import Findings
from asmvm.checks.ordering import BufferHistory, on_chip
from asmvm.checks.races import Races
from asmvm.checks.stripes import stripes_of
from asmvm.hardware.cores import Core
from asmvm.hardware.global_memory import GlobalMemory
from asmvm.hardware.moments import Trips, trips_reader
from asmvm.hardware.pipes import Pipe
from asmvm.model.program import Issue
from asmvm.model.references import Element
from asmvm.model.regions import Region
from asmvm.model.symbols import Buffer
from asmvm.model.work import Work
from asmvm.state import State

Watcher = Callable[[Trips, int], None]
"""Called just before a work takes effect, with its trips and the start of its operand in GM."""


class Checker(State):
    def __init__(self, memory: GlobalMemory, findings: Findings) -> None:
        self.findings = findings
        self.races = Races(findings)
        # What nothing writes cannot race.
        self.histories = {
            buffer: BufferHistory(self.races, buffer, array)
            for buffer, array in memory.arrays.items()
            if buffer.role != "in"
        }

    def watcher(self, core: Core, pipe: Pipe, site: Issue, work: Work) -> Watcher:
        writes = (*work.outputs, *work.scratch)
        # Whatever conflicts with a read conflicts with a write of the same bytes too.
        reads = [
            region
            for region in work.inputs
            if region not in work.read_early and not any(map(region.coincides_with, work.outputs))
        ]
        early = on_chip(self.races, core, work.read_early, ()) if work.read_early else None
        touch = on_chip(self.races, core, reads, writes)
        shared = self._in_global_memory(core, reads, writes, work.atomic)
        unit, mask, others = pipe.unit, pipe.mask, pipe.others
        before, after = work.barrier_before, work.barrier_after or pipe.in_order

        def watch(trips: Trips, shift: int) -> None:
            if before:
                pipe.barrier()
            if early:
                pipe.stamp += unit
                early((pipe.stamp, mask, pipe.known, site, trips, pipe.agent, pipe.far))
                pipe.barrier()
            pipe.stamp = stamp = pipe.stamp + unit
            access = stamp, mask, pipe.known, site, trips, pipe.agent, pipe.far
            touch(access)
            if shared:
                shared(access, shift)
            if after:
                pipe.known = pipe.known & others | stamp

        return watch

    def _in_global_memory(
        self, core: Core, reads: Sequence[Region], writes: Sequence[Region], atomic: bool
    ) -> Callable[[Access, int], None] | None:
        parts = [
            (history.read if regions is reads else history.update if atomic else history.write, stripe)
            for regions in (reads, writes)
            for region in regions
            if isinstance(region.owner, Buffer) and (history := self.histories.get(region.owner))
            for stripe in stripes_of(region)
        ]

        def touch(access: Access, shift: int) -> None:
            for record, (start, length, stride, runs) in parts:
                record(core, (start + shift, length, stride, runs), access)

        return touch if parts else None

    def scalar_access(self, core: Core, site: Issue, element: Element, *, writes: bool) -> Access:
        scalar = core.scalar
        unit, mask = (scalar.unit, scalar.mask) if writes else (core.load_unit, core.load_mask)
        stamp = (scalar.known & mask) + unit
        access = stamp, mask, scalar.known, site, trips_reader(site)(core.slots), scalar.agent, scalar.far
        if not isinstance(element.owner, Buffer):
            on_chip(self.races, core, [element] * (not writes), [element] * writes, site.place)(access)
        elif history := self.histories.get(element.owner):
            record = history.write if writes else history.read
            record(core, (element.offset, element.dtype.size, 0, 1), access)
        if writes:
            scalar.stamp = stamp
            scalar.barrier()
        else:
            core.count_load(stamp)
        return access
