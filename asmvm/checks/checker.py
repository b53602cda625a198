"""What the machine tells the checks, and which of them each instruction needs."""

from collections.abc import Callable

from asmvm.checks.accesses import Access, Use
from asmvm.checks.buffers import BufferHistory
from asmvm.checks.findings import Findings
from asmvm.checks.on_chip import recorder
from asmvm.checks.races import Races
from asmvm.checks.stripes import stripes_of
from asmvm.hardware.cores import Core
from asmvm.hardware.global_memory import GlobalMemory
from asmvm.hardware.moments import Trips, trips_reader
from asmvm.hardware.pipes import Pipe
from asmvm.model.program import Issue
from asmvm.model.references import Element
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
        use = Use(
            site,
            [each for each in work.inputs if each not in work.read_early],
            (*work.outputs, *work.scratch),
        )
        early_use = Use(site, work.read_early, ())
        early = recorder(self.races, core, early_use, early_use) if work.read_early else None
        touch = recorder(self.races, core, use, use)
        shared = self._in_global_memory(core, use, work.atomic)
        unit, mask, others = pipe.unit, pipe.mask, pipe.others
        before, after = work.barrier_before, work.barrier_after or pipe.in_order

        def watch(trips: Trips, shift: int) -> None:
            stamp = pipe.stamp
            if before:
                pipe.known = pipe.known & others | stamp
            if early:
                stamp += unit
                early((stamp, mask, pipe.known, early_use, trips, pipe.agent, pipe.far))
                pipe.known = pipe.known & others | stamp
            pipe.stamp = stamp = stamp + unit
            access = stamp, mask, pipe.known, use, trips, pipe.agent, pipe.far
            touch(access)
            if shared:
                shared(access, shift)
            if after:
                pipe.known = pipe.known & others | stamp

        return watch

    def _in_global_memory(self, core: Core, use: Use, atomic: bool) -> Callable[[Access, int], None] | None:
        reads = [] if atomic else use.reads
        parts = [
            (history.read if regions is reads else history.update if atomic else history.write, stripe)
            for regions in (reads, use.writes)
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
        use = Use(site, (), [element]) if writes else Use(site, [element], ())
        access = stamp, mask, scalar.known, use, trips_reader(site)(core.slots), scalar.agent, scalar.far
        if not isinstance(element.owner, Buffer):
            recorder(self.races, core, use, site)(access)
        elif history := self.histories.get(element.owner):
            record = history.write if writes else history.read
            record(core, (element.offset, element.dtype.size, 0, 1), access)
        if writes:
            scalar.stamp = stamp
            scalar.barrier()
        else:
            core.count_load(stamp)
        return access
