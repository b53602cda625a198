"""What the machine tells the checks, and which of them each instruction needs."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Literal

from asmvm.checks.coherence import Coherence
from asmvm.checks.definedness.memory import Contents
from asmvm.checks.definedness.transfer import transfer_of
from asmvm.checks.definedness.unwritten import unwritten
from asmvm.checks.findings import Findings
from asmvm.checks.races.accesses import Access, Use, stamp_of
from asmvm.checks.races.conflicts import Races
from asmvm.checks.races.global_memory import BufferHistory
from asmvm.checks.races.on_chip import MirroredWrite, OnChipCheck
from asmvm.checks.races.stripes import Stripe, stripes_of
from asmvm.hardware.cores import Core
from asmvm.hardware.global_memory import GlobalMemory
from asmvm.hardware.moments import Moment, Trips
from asmvm.hardware.pipes import Pipe
from asmvm.model.regions import Region
from asmvm.model.symbols import Buffer, DeclaredTile
from asmvm.model.work import Work
from asmvm.program.arguments import TileArgument
from asmvm.program.sites import Issue, Program
from asmvm.support.state import Cache, State

Watcher = Callable[[Trips, int], None]
"""Called just before a work takes effect, with its trips and the start of its operand in GM."""
Recorder = Callable[[Core, Stripe, Access], None]

Phase = Literal["early", "between", "late"]
"""The part of a routine's accesses that lies before, between or after its own barriers."""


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
        for buffer, written in memory.written.items():
            self.histories[buffer].defined_bits()[written] = 0xFF
        self.coherence = {
            buffer: Coherence(program, findings, history) for buffer, history in self.histories.items()
        }
        self.uses: Cache[tuple[Core, Issue, Work, Phase], Use] = Cache()
        """What the records of each work in a loop are kept under; with `True`, those of its early part."""
        self._signals_overtake = program.signals_overtake_auto
        self._has_loops = bool(program.jumps_back)
        self._may_be_cached = program.can_poll

    def contents(self, core: Core) -> Contents:
        return core.part(Contents, lambda: Contents(core, self.findings, self.memory, self.histories))

    def conclude(self) -> None:
        for buffer, history in self.histories.items():
            if buffer.role == "out" and (fault := unwritten(history)):
                self.findings.add(
                    fault.code, buffer.copies[0], partial(fault.located, buffer.location), buffer.allowed
                )

    def watcher(
        self,
        core: Core,
        pipe: Pipe,
        site: Issue,
        work: Work,
        *,
        has_flow: bool = True,
        rewrites: bool = False,
    ) -> Watcher:
        """Without `has_flow`, the caller follows the data itself. One that `rewrites` changes no bit."""
        reads = [each for each in work.inputs if each not in (*work.read_early, *work.read_between)]
        writes = [each for each in work.outputs if each not in work.finished_early]
        use = Use(site, reads, writes if work.is_scratch_early else (*writes, *work.scratch))
        if self._has_loops:
            self.uses.keep((core, site, work, "late"), use)
        is_split = work.early_before_flags and core.block.program.sync != "auto"
        is_early = not is_split and (work.read_early or work.written_early)
        early = self.early_watcher(core, pipe, site, work) if is_early else None

        def barrier_first(trips: Trips) -> None:
            pipe.known = pipe.known & pipe.others | pipe.stamp
            if early:
                early(trips)

        watch = OnChipCheck(self.races, core, use, use).watcher(
            pipe,
            follow=transfer_of(self.contents(core), pipe, site, work) if has_flow else None,
            prelude=barrier_first if work.barrier_before else early,
            in_memory=self._in_global_memory(core, use, work.atomic, rewrites),
            barrier_after=work.barrier_after or pipe.in_order,
        )
        return _after_stores(core, pipe, watch) if work.scalar_part == "late" else watch

    def remote_watcher(self, core: Core, receiver: Core, pipe: Pipe, site: Issue, work: Work) -> Watcher:
        """For a copy from a memory of `core` into one of `receiver`."""
        source, (destination,) = work.inputs[-1], work.outputs
        here, there = self.contents(core), self.contents(receiver)
        reading, writing = Use(site, work.inputs, []), Use(site, [], [destination])
        read = OnChipCheck(self.races, core, reading, reading).watcher(pipe)
        write = OnChipCheck(self.races, core, writing, writing, holder=receiver).watcher(pipe)
        is_mirrored = core.kind in core.block.program.mirrored_kinds and work.kernel is None
        rewrite = MirroredWrite(self.races, core, writing, writing, holder=receiver).watcher(pipe)
        # A receiver that never names the destination can read what arrives only through tiles of its own.
        is_anonymous = not _names(receiver, destination)

        def watch(trips: Trips, shift: int) -> None:
            moment = Moment(site, trips, pipe.agent)
            trails = [here.read(each, moment) for each in work.inputs]
            if trail := next(filter(None, trails), None):
                there.write(destination, here.flow(work, shift)[0], trail, moment, shift)
            else:
                there.fill(destination)
            if is_anonymous:
                there.disown(destination)
            read(trips)
            (rewrite if is_mirrored and _bits(core, source) == _bits(receiver, destination) else write)(trips)

        return watch

    def early_watcher(self, core: Core, pipe: Pipe, site: Issue, work: Work) -> Callable[[Trips], None]:
        """Judges what a routine touches before its barrier. Where flags come between, the caller runs it."""

        def watcher(phase: Phase, use: Use) -> Callable[..., None]:
            if self._has_loops:
                self.uses.keep((core, site, work, phase), use)
            return OnChipCheck(self.races, core, use, use).watcher(pipe, barrier_after=True)

        watch = watcher("early", Use(site, work.read_early, work.written_early))
        first = _after_stores(core, pipe, watch) if work.scalar_part == "early" else watch
        if not work.read_between:
            return first
        second = watcher("between", Use(site, work.read_between, ()))

        def both(trips: Trips) -> None:
            first(trips)
            second(trips)

        return both

    def global_regions(self, use: Use, atomic: bool) -> list[tuple[Buffer, Region, bool]]:
        """What it touches in buffers that can be written, and whether it writes there."""
        # An atomic update stands for its own read, but not for a read of another operand.
        updated = [(region.owner, region.geometry()) for region in use.writes if atomic]
        reads = [each for each in use.reads if not atomic or (each.owner, each.geometry()) not in updated]
        return [
            (region.owner, region, writes)
            for regions, writes in ((reads, False), (use.writes, True))
            for region in regions
            if isinstance(region.owner, Buffer) and region.owner in self.histories
        ]

    def _in_global_memory(
        self, core: Core, use: Use, atomic: bool, rewrites: bool
    ) -> Callable[[Access, int], None] | None:
        parts = [
            (record, stripe)
            for buffer, region, writes in self.global_regions(use, atomic)
            for record in self._recorders(buffer, writes, atomic and writes, rewrites)
            for stripe in stripes_of(region)
        ]

        if len(parts) == 1:
            ((only, (first, size, step, count)),) = parts
            return lambda access, shift: only(core, (first + shift, size, step, count), access)

        def touch(access: Access, shift: int) -> None:
            for record, (start, length, stride, runs) in parts:
                record(core, (start + shift, length, stride, runs), access)

        return touch if parts else None

    def _recorders(self, buffer: Buffer, writes: bool, atomic: bool, rewrites: bool) -> Iterator[Recorder]:
        history, coherence = self.histories[buffer], self.coherence[buffer]
        write = history.rewrite if rewrites else history.write
        yield history.update if atomic else write if writes else history.read
        if self._may_be_cached and (atomic or not writes):
            yield lambda core, stripe, access: coherence.read(core, stripe, refreshed(core, access))
        if self._may_be_cached and writes:
            yield lambda core, stripe, access: coherence.write(core, stripe, refreshed(core, access))
        if writes and self._signals_overtake:
            yield _note_store
        if buffer.signal:
            yield partial(history.release, atomic=atomic) if writes else history.acquire_from


def _note_store(core: Core, stripe: Stripe, access: Access) -> None:
    core.unjoined_store = core.unjoined_store or stamp_of(access)


def _after_stores(core: Core, pipe: Pipe, watch: Callable[..., None]) -> Callable[..., None]:
    """Accesses that S makes in a pipe's name follow S's stores. The pipe's later work does not."""
    scalar = core.scalar

    def as_scalar_unit(*arguments: object) -> None:
        stores = pipe.known & scalar.mask
        pipe.known = pipe.known & scalar.others | scalar.stamp
        watch(*arguments)
        pipe.known = pipe.known & scalar.others | stores

    return watch if pipe is scalar else as_scalar_unit


def _bits(core: Core, region: Region) -> bytes:
    assert isinstance(region.owner, DeclaredTile)
    return region.read(core.memory(region.owner.space)).tobytes()


def _names(core: Core, region: Region) -> bool:
    """Whether some instruction of the core has the region's tile as an operand."""
    return any(
        isinstance(argument, TileArgument) and argument.tile is region.owner
        for site in core.block.program.sites
        if isinstance(site, Issue) and site.surroundings.section in (None, core.kind)
        for argument in site.arguments
    )


def refreshed(core: Core, access: Access) -> Access:
    """With the edges that the compiler has just added for it."""
    stamp, mask, known, use, trips, agent, _ = access
    pipe = core.pipes[agent.pipe]
    return access if pipe.known == known else (stamp, mask, pipe.known, use, trips, agent, pipe.far)
