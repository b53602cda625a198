"""Applies one trace after another, and saves more once they come round in a long loop.

The effects of such a *cycle* may be batched. And a summary sees only differences between clocks, so if a
round leaves them as it found them, only later, the next rounds need nothing but their checks of global
memory. The last is applied when the cycle ends, and overwrites every record that the others would have left.
"""

from collections import deque
from collections.abc import Sequence
from functools import partial

from asmvm.checks.races.accesses import Access
from asmvm.hardware.clocks import Token
from asmvm.hardware.cores import Core
from asmvm.hardware.flags import Flag
from asmvm.hardware.local_queues import Slot
from asmvm.hardware.locks import Mutex
from asmvm.hardware.moments import Trips
from asmvm.machine.fast import batching
from asmvm.machine.fast.stretches import Head
from asmvm.machine.fast.traces import Trace
from asmvm.machine.run import Run
from asmvm.model.symbols import Buffer
from asmvm.model.work import Work

_LEAST_TRIPS = 24
_LONGEST_CYCLE = 64
_MOST_ROUNDS_WATCHED = 8


class Runner:
    """For one unbroken run of traces. Until `finish`, the core's state may lag behind."""

    def __init__(self, run: Run, core: Core, slots: Sequence[Slot]) -> None:
        self.run, self.core, self.slots, self.version = run, core, slots, run.memory.version
        self.position = 0
        """Of the effect that has failed."""
        self.recent: list[Trace] = []
        self.tried: set[Head] = set()
        self.cycle: _Cycle | None = None

    def judge(self, trace: Trace, trips: Sequence[Trips], shifts: tuple[int, ...]) -> None:
        """It may raise `Mismatch`."""
        if cycle := self.cycle:
            if trace is cycle.traces[cycle.phase]:
                return cycle.judge(trace, trips, shifts)
            self.finish()
        if (groups := trace.groups) and groups.verified is not groups.shadow.contents_version:
            groups.verify()
        trace.summary.apply(trips, shifts, self.slots)
        return None

    def carry_out(self, head: Head, trace: Trace, shifts: tuple[int, ...]) -> None:
        """Give effect to what has just been judged."""
        if self.cycle and self.cycle.batcher:
            return
        position = 0
        try:
            for position, effect in enumerate(trace.effects):
                effect(shifts[position])
        finally:
            self.position = position
        if not self.cycle:
            if head.loop and head not in self.tried:
                self._look_for_cycle(head, trace)
            self.recent.append(trace)

    def finish(self) -> None:
        if self.cycle:
            self.cycle.finish()
            self.cycle = None
            self.recent.clear()

    def _look_for_cycle(self, head: Head, trace: Trace) -> None:
        del self.recent[:-_LONGEST_CYCLE]
        if (trips := head.trips_left(self.core.variables)) < _LEAST_TRIPS:
            self.tried.add(head)
        elif trace in self.recent:
            self.tried.add(head)
            traces = [*self.recent[self.recent.index(trace) + 1 :], trace]
            works = [work for each in traces for work in each.works]
            period = sum(each.steps[0].site is trace.steps[0].site for each in traces)
            self.cycle = _Cycle(self.core, traces, self.slots)
            if (layers := batching.layers_for(works, trips // period)) and not self._may_wake(works):
                effects = [effect for each in traces for effect in each.effects]
                memory_of = partial(self.run.memory_of, self.core)
                self.cycle.batcher = batching.Batcher(works, effects, layers, memory_of)

    def _may_wake(self, works: Sequence[Work]) -> bool:
        """Stacked stores wake no polling core, so the stores before them must have."""
        stores = any(isinstance(region.owner, Buffer) for work in works for region in work.outputs)
        return stores and self.run.program.can_poll and self.run.memory.version == self.version


class _Cycle:
    def __init__(self, core: Core, traces: list[Trace], slots: Sequence[Slot]) -> None:
        self.core, self.traces, self.slots = core, traces, slots
        self.batcher: batching.Batcher | None = None
        self.phase = 0
        self.shifts: tuple[int, ...] = ()
        """Of this round so far."""
        self.is_watching = all(trace.summary.follows_clocks for trace in traces)
        self.clocks = [_clocks_of(core)]
        """At the start of each round that has been watched."""
        self.accesses: list[Sequence[Access]] = []
        """To global memory, of each pass that has been watched."""
        self.moving: list[list[tuple[Access, int, int, int]]] = []
        """Once rounds are skipped: the latest of those, each with its clocks' steps and its trips' index."""
        self.rounds = 0
        """How many have been skipped whole."""
        self.skipped: deque[Sequence[Trips]] = deque(maxlen=2 * len(traces))

    def judge(self, trace: Trace, trips: Sequence[Trips], shifts: tuple[int, ...]) -> None:
        if self.moving:
            rounds, accesses = self.rounds + 1, []
            for (stamp, mask, known, use, _, agent, far), ticks, learned, index in self.moving[self.phase]:
                accesses.append(
                    (stamp + ticks * rounds, mask, known + learned * rounds, use, trips[index], agent, far)
                )
            trace.summary.in_memory(shifts, accesses)
            self.skipped.append(trips)
        elif self.is_watching:
            self.accesses.append(trace.summary.apply(trips, shifts, self.slots))
        else:
            trace.summary.apply(trips, shifts, self.slots)
        self.shifts += shifts
        self.phase += 1
        if self.phase == len(self.traces):
            if self.batcher:
                self.batcher.add(self.shifts)
            self.phase, self.shifts = 0, ()
            if self.moving:
                self.rounds += 1
            elif self.is_watching:
                self._watch()

    def finish(self) -> None:
        if self.batcher:
            self.batcher.finish()
            for effect, shift in zip(self.batcher.effects, self.shifts, strict=False):
                effect(shift)
        due = self.traces[: self.phase] if self.moving else []
        if self.rounds:
            before, latest = self.clocks[-2:]
            _set_clocks(
                self.core, [b + (b - a) * (self.rounds - 1) for a, b in zip(before, latest, strict=True)]
            )
            due = self.traces + due
        for trace, trips in zip(due, list(self.skipped)[len(self.skipped) - len(due) :], strict=True):
            trace.summary.apply(trips, None, self.slots)

    def _watch(self) -> None:
        """Two rounds must have passed from a steady state: the second has met the records of the first."""
        self.clocks.append(_clocks_of(self.core))
        self.is_watching = len(self.clocks) < _MOST_ROUNDS_WATCHED
        if len(self.clocks) > 2 and _is_steady(self.core, *self.clocks[-3:-1]):
            length = len(self.traces)
            rounds = self.accesses[-2 * length : -length], self.accesses[-length:]
            for trace, before, latest in zip(self.traces, *rounds, strict=True):
                pairs = zip(before, latest, trace.summary.trips_indices, strict=True)
                self.moving.append([(b, b[0] - a[0], b[2] - a[2], index) for a, b, index in pairs])


def _is_steady(core: Core, before: Sequence[int], after: Sequence[int]) -> bool:
    """Whether every later round must move the clocks as this one has.

    A round gives each count the greatest of some counts and new stamps. So it is enough that each has kept
    pace with its pipe or has stood still, and that those which stand are behind all that move.
    """
    if len(before) != len(after):
        return False
    elsewhere = -1
    for number, pipe in enumerate(core.pipes.values()):
        if ticks := after[number] - before[number]:
            elsewhere &= ~pipe.mask
            counts = [(a & pipe.mask, b & pipe.mask) for a, b in zip(before, after, strict=True)]
            slowest = min(a for a, b in counts if a != b)
            if not all(b - a == ticks or a == b < slowest for a, b in counts):
                return False
    return not any((a ^ b) & elsewhere for a, b in zip(before, after, strict=True))


def _tokens_of(core: Core) -> list[deque[Token]]:
    releases = [mutex.release for mutex in core.parts_of(Mutex) if mutex.release]
    return [semaphore.tokens for semaphore in (*core.parts_of(Flag), *releases)]


def _clocks_of(core: Core) -> list[int]:
    pipes = core.pipes.values()
    posted = [near for tokens in _tokens_of(core) for near, _ in tokens]
    return [*[pipe.stamp for pipe in pipes], *[pipe.known for pipe in pipes], *posted]


def _set_clocks(core: Core, clocks: Sequence[int]) -> None:
    values = iter(clocks)
    for pipe in core.pipes.values():
        pipe.stamp = next(values)
    for pipe in core.pipes.values():
        pipe.known = next(values)
    for tokens in _tokens_of(core):
        for position in range(len(tokens)):
            tokens[position] = next(values), tokens[position][1]
