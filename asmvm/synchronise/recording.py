"""Runs a trial and notes, for each core, what it issued and which accesses nothing ordered."""

import random
from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from asmvm.checks.accesses import Access
from asmvm.hardware.cores import Core
from asmvm.hardware.flags import Flag
from asmvm.hardware.pipes import Semaphore, Task
from asmvm.machine.machine import Machine
from asmvm.model.program import Issue, Jump, Program, RepeatLoop, Site
from asmvm.model.work import Action, FlagName, Work
from asmvm.synchronise.outline import Node, Outline, Path
from asmvm.synchronise.trials import ORDERING_CODES, SET, WAIT, Bench, Quiet, Trial

_BLOCKS_RECORDED = 2
_MOST_EVENTS = 30_000
_TRIPS_KEPT = 5
_PERIOD = 6
"""A long loop's middle trips are skipped in multiples of this, which keeps rotating buffers in step."""


class Need(NamedTuple):
    """An access that must follow an earlier one."""

    pipe: str
    earlier_pipe: str
    stamp: int
    mask: int
    earlier: "Event"


@dataclass(eq=False)
class Event:
    """One issue."""

    path: Path
    trips: tuple[int, ...]
    """For each node of the path: if it is a loop, how many trips it has finished."""
    left: Path
    """The nodes that control has just left, innermost first."""
    entered: Path
    tokens: dict[str, int]
    """Just before it: what a flag from each pipe would carry."""
    issued: int = 0
    """Just after it: all that has been issued, as a clock."""
    needs: list[Need] = field(default_factory=list)


@dataclass(eq=False)
class Trace:
    """The events of one core."""

    core: Core
    events: list[Event] = field(default_factory=list)
    trips: dict[Node, int] = field(default_factory=dict)
    balance: Counter[tuple[str, str, int]] = field(default_factory=Counter)
    """For each of the author's flags: its sets less its waits."""


class Recorder(Quiet):
    def __init__(self, bench: Bench, outline: Outline, trial: Trial) -> None:
        self.machine: Machine = bench.start(trial)
        super().__init__(self.machine.program)
        self.outline, self.trial = outline, trial
        self.traces: dict[tuple[int, int], Trace] = {}
        self.coverage: set[tuple[Any, ...]] = set()
        """The branches taken, how many trips each loop made, and which statements raced."""
        self._coin = random.Random(trial.coin)
        machine = self.machine
        assert machine.checker
        machine.observer = self
        machine.checker.races.listener = self._unordered
        machine.advance(_MOST_EVENTS * _BLOCKS_RECORDED)
        self.flags = {flag for trace in self.traces.values() for flag in trace.balance}
        self.flags.update(_flags_of_routines(machine.program))
        for trace in self.traces.values():
            self._note_trips(trace, trace.events[-1].path)
        # Loops that each order something can all be skipped at once.
        self.coverage.add(tuple(sorted(each for each in self.coverage if each[1:] == ("trips", 0))))
        found = machine.findings.diagnostics()
        self.errors = {d.code for d in found if d.severity == "error" and d.code not in ORDERING_CODES}
        self.is_unbalanced = any(d.code in ("deadlock", "double-set", "leftover-flag") for d in found)
        self.length = sum(len(trace.events) for trace in self.traces.values())
        machine.discard()

    def action(self, core: Core, site: Site, action: Action) -> Action:
        path = self.outline.path(site)
        is_own_line = bool(path) and site.location.source.name == self.outline.source.name
        ends_trip = is_own_line and path[-1].is_loop and site.location.line == path[-1].last_line
        is_test = isinstance(site, Jump) and site.condition is not None and site.mnemonic in ("IF", "ELIF")
        change = {SET: 1, WAIT: -1}.get(site.mnemonic, 0)

        def record() -> int | None:
            if core.block.index >= _BLOCKS_RECORDED:
                return action()
            trace = self.traces.setdefault((core.block.index, core.position), Trace(core))
            self._begin_event(trace, path)
            if change:
                trace.balance[flag_of(core, site)] += change
            if ends_trip:
                trace.trips[path[-1]] += 1
                self._skip_middle(core, site, trace.trips[path[-1]])
            target = self._tossed(site) if is_test and self.trial.coin is not None else action()
            if _awaits_another_core(core):
                # What queued up behind the wait would be taken for the work of a later event.
                task = Task(None, lambda: not _awaits_another_core(core))
                self.machine.agenda.submit(core, core.scalar, task)
            if target or is_test:
                self.coverage.add((site.location.source.name, site.location.line, bool(target)))
            return target

        return record

    def _tossed(self, site: Site) -> int | None:
        assert isinstance(site, Jump)
        return site.target if self._coin.getrandbits(1) else None

    def _begin_event(self, trace: Trace, path: Path) -> None:
        core = trace.core
        if trace.events:
            # Only now, since an instruction that stalls issue takes effect after its action has returned.
            stamps = sum(pipe.stamp for pipe in core.pipes.values())
            trace.events[-1].issued = stamps | core.scalar.known & core.load_mask
        before = trace.events[-1].path if trace.events else ()
        shared = shared_depth(before, path)
        self._note_trips(trace, before[shared:])
        trace.trips.update(dict.fromkeys(path[shared:], 0))
        tokens = {name: pipe.token()[0] for name, pipe in core.pipes.items()}
        trips = tuple([trace.trips[node] for node in path])
        trace.events.append(Event(path, trips, before[shared:][::-1], path[shared:], tokens))

    def _note_trips(self, trace: Trace, left: Path) -> None:
        self.coverage.update((n.line, "trips", min(trace.trips[n], _TRIPS_KEPT)) for n in left if n.is_loop)

    def _skip_middle(self, core: Core, site: Site, trips: int) -> None:
        if isinstance(site, RepeatLoop) and trips == _TRIPS_KEPT and not self.needs_values:
            counter, (stop, step) = site.loop.counter.slot.index, core.slots[site.loop.bounds :][:2]
            left = (stop - core.slots[counter]) // step
            core.slots[counter] += max(0, left - 2) // _PERIOD * _PERIOD * step

    def _unordered(self, earlier: Access, later: Access) -> None:
        trace = self.traces.get(later[5][:2])
        if trace and earlier[5][:2] == later[5][:2]:
            stamp, mask, events = earlier[0], earlier[1], trace.events
            position = bisect_left(events, stamp, hi=len(events) - 1, key=lambda event: event.issued & mask)
            if position < len(events) - 1:
                events[-1].needs.append(Need(later[5].pipe, earlier[5].pipe, stamp, mask, events[position]))
                self.coverage.add((events[position].path[-1:], events[-1].path[-1:], "race"))


def _flags_of_routines(program: Program) -> list[FlagName]:
    plans = [plan for site in program.sites if isinstance(site, Issue) for plan, _ in site.plans.values()]
    return [
        flag for plan in plans if isinstance(plan, Work) for flag in (*plan.flags_before, *plan.flags_after)
    ]


def _awaits_another_core(core: Core) -> bool:
    awaited = [pipe.queue[0].awaits for pipe in core.pipes.values() if pipe.queue]
    return any(isinstance(each, Semaphore) and not isinstance(each, Flag) for each in awaited)


def flag_of(core: Core, site: Site) -> tuple[str, str, int]:
    """The flag that a set or a wait is about to use."""
    assert isinstance(site, Issue)
    source, destination, event = (argument.evaluate(core.slots) for argument in site.arguments)
    return source, destination, event


def shared_depth(a: Path, b: Path) -> int:
    return next(
        (depth for depth, (x, y) in enumerate(zip(a, b, strict=False)) if x is not y), min(len(a), len(b))
    )
