"""What the machine tells the checks, and which of them each instruction needs."""

from collections.abc import Callable, Iterator
from functools import partial

from asmvm.checks.coherence import Coherence
from asmvm.checks.definedness.memory import Contents
from asmvm.checks.definedness.unwritten import unwritten
from asmvm.checks.findings import Findings
from asmvm.checks.races.accesses import Access, Use
from asmvm.checks.races.conflicts import Races
from asmvm.checks.races.global_memory import BufferHistory
from asmvm.checks.races.on_chip import Touches
from asmvm.checks.races.stripes import Stripe, stripes_of
from asmvm.hardware.cores import Core
from asmvm.hardware.global_memory import GlobalMemory
from asmvm.hardware.moments import Moment, Trips
from asmvm.hardware.pipes import Pipe
from asmvm.model.symbols import Buffer
from asmvm.model.work import Work
from asmvm.program.sites import Issue, Program
from asmvm.support.state import State

Watcher = Callable[[Trips, int], None]
"""Called just before a work takes effect, with its trips and the start of its operand in GM."""
Recorder = Callable[[Core, Stripe, Access], None]


class Checker(State):
    def __init__(self, program: Program, memory: GlobalMemory, findings: Findings) -> None:
        self.findings = findings
        self.memory = memory
        self.races = Races(findings)
        # What nothing writes cannot race.
        self.histories = {
            buffer: BufferHistory(self.races, buffer, array)
            for buffer, array in memory.arrays.items()
            if buffer.role != "in"
        }
        self.coherence = {buffer: Coherence(findings, history) for buffer, history in self.histories.items()}
        self.latest_in_memory: tuple[Callable[[Access, int], None], Access] | None = None
        self.latest_unsettled = object()
        """Another object whenever a work is judged that might be judged otherwise on other values."""
        self._may_be_cached = program.can_poll

    def contents(self, core: Core) -> Contents:
        return core.part(Contents, lambda: Contents(core, self.findings, self.memory, self.histories))

    def conclude(self) -> None:
        for buffer, history in self.histories.items():
            if buffer.role == "out" and (fault := unwritten(history)):
                self.findings.add(fault.code, buffer, partial(fault.located, buffer.location), buffer.allowed)

    def watcher(self, core: Core, pipe: Pipe, site: Issue, work: Work, *, has_flow: bool = True) -> Watcher:
        """Without `has_flow`, the caller follows the data itself."""
        use = Use(
            site,
            [each for each in work.inputs if each not in work.read_early],
            (*work.outputs, *work.scratch),
        )
        is_split = work.early_before_flags and core.block.program.sync != "auto"
        early_use = Use(site, (), ()) if is_split else Use(site, work.read_early, work.written_early)
        early, touches = Touches(self.races, core, early_use, early_use), Touches(self.races, core, use, use)
        shared = self._in_global_memory(core, use, work.atomic)
        unit, mask, others = pipe.unit, pipe.mask, pipe.others
        before, after = work.barrier_before, work.barrier_after or pipe.in_order
        has_prelude, contents = bool(before or early_use.reads or early_use.writes), self.contents(core)
        shadow, read_early, read, written = contents.shadow, early.read, touches.read, touches.written
        settled_at: object = None

        def prepare(trips: Trips, shift: int) -> None:
            """Until some cell changes, a work that has changed none needs none of this."""
            nonlocal settled_at
            is_settled = not has_flow or contents.follow(work, Moment(site, trips, pipe.agent), shift)
            if not is_settled:
                self.latest_unsettled = object()
            judged_at = shadow.contents_version
            while not (early.version is touches.version is shadow.version):
                early.refresh()
                touches.refresh()
            settled_at = is_settled and judged_at

        # Every instruction on every pipe runs this, so it calls nothing unless there is a race.
        def watch(trips: Trips, shift: int) -> None:
            if settled_at is not shadow.contents_version:
                prepare(trips, shift)
            stamp, known = pipe.stamp, pipe.known
            if has_prelude:
                if before:
                    known = known & others | stamp
                if early.written:
                    stamp += unit
                    early.record((stamp, mask, known, early_use, trips, pipe.agent, pipe.far))
                    known = pipe.clocks.join(known, pipe.known) & others | stamp
                elif read_early:
                    stamp += unit
                    access = stamp, mask, known, early_use, trips, pipe.agent, pipe.far
                    for cell in read_early:
                        write = cell.write
                        if write is not None and known & write[1] < write[0]:
                            early.check_write(cell, access)
                            known = pipe.clocks.join(known, pipe.known)
                        cell.reads[early_use] = access
                    known = known & others | stamp
                pipe.known = known
            pipe.stamp = stamp = stamp + unit
            access = stamp, mask, known, use, trips, pipe.agent, pipe.far
            for cell in read:
                write = cell.write
                if write is not None and known & write[1] < write[0]:
                    touches.check_write(cell, access)
                cell.reads[use] = access
            for cell in written:
                write, reads = cell.write, cell.reads
                if write is not None and known & write[1] < write[0]:
                    touches.check_all(cell, access)
                    reads.clear()
                while reads:
                    other = reads.popitem()[1]
                    if known & other[1] < other[0]:
                        touches.conflict(cell, other, access)
                cell.write = access
            if touches.crowded:
                shadow.merge(touches.crowded.region, touches.crowded.cells)
            if shared:
                shared(access, shift)
                self.latest_in_memory = shared, access
            if after:
                pipe.known = pipe.known & others | stamp

        return watch

    def early_watcher(self, core: Core, pipe: Pipe, site: Issue, work: Work) -> Callable[[Trips], None]:
        """Judges what a routine touches before its flags, which `watcher` leaves out."""
        use = Use(site, work.read_early, work.written_early)
        touches = Touches(self.races, core, use, use)

        def watch(trips: Trips) -> None:
            pipe.stamp += pipe.unit
            touches.record((pipe.stamp, pipe.mask, pipe.known, use, trips, pipe.agent, pipe.far))
            pipe.barrier()

        return watch

    def _in_global_memory(self, core: Core, use: Use, atomic: bool) -> Callable[[Access, int], None] | None:
        # An atomic update stands for its own read, but not for a read of another operand.
        updated = [(region.owner, region.geometry()) for region in use.writes if atomic]
        reads = [each for each in use.reads if not atomic or (each.owner, each.geometry()) not in updated]
        parts = [
            (record, stripe)
            for regions, writes in ((reads, False), (use.writes, True))
            for region in regions
            if isinstance(region.owner, Buffer) and region.owner in self.histories
            for record in self._recorders(region.owner, writes, atomic and writes)
            for stripe in stripes_of(region)
        ]

        if len(parts) == 1:
            ((only, (first, size, step, count)),) = parts
            return lambda access, shift: only(core, (first + shift, size, step, count), access)

        def touch(access: Access, shift: int) -> None:
            for record, (start, length, stride, runs) in parts:
                record(core, (start + shift, length, stride, runs), access)

        return touch if parts else None

    def _recorders(self, buffer: Buffer, writes: bool, atomic: bool) -> Iterator[Recorder]:
        history, coherence = self.histories[buffer], self.coherence[buffer]
        yield history.update if atomic else history.write if writes else history.read
        if self._may_be_cached and (atomic or not writes):
            yield lambda core, stripe, access: coherence.read(core, stripe, refreshed(core, access))
        if self._may_be_cached and writes:
            yield lambda core, stripe, access: coherence.write(core, stripe, refreshed(core, access))
        if buffer.signal:
            yield partial(history.release, atomic=atomic) if writes else history.acquire_from


def refreshed(core: Core, access: Access) -> Access:
    """With the edges that the compiler has just added for it."""
    pipe = core.pipes[access[5].pipe]
    return access if pipe.known == access[2] else (access[0], access[1], pipe.known, *access[3:6], pipe.far)
